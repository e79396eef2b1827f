#include <map>
#include <memory>
#include <optional>

#include "base/files.h"
#include "cli/batch.h"
#include "cli/choice.h"
#include "infer/frame_finder.h"
#include "neume/transcriber.h"
#include "notes/note_files.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;
using Kind = Destination::Kind;

constexpr Names<bool, 2> kForcesFp32{{{"auto", false}, {"fp32", true}}};

struct TranscribeArguments {
  BatchArguments batch;
  std::string model = kDefaultModel;
  std::optional<NoteFormat> format;
  std::string pitch_curve;
  RunOptions run;
  TranscribeOptions notes;
};

NoteFormat choose_format(const std::optional<NoteFormat>& given, const Destination& destination, bool many) {
  if (destination.kind == Kind::kStandardOutput) return given.value_or(many ? NoteFormat::kJson : NoteFormat::kTsv);
  if (destination.kind != Kind::kFile) return given.value_or(NoteFormat::kMidi);
  const std::string name = destination.path.string();
  const auto implied = note_format_of(destination.path);
  if (!given && !implied) fail<UsageError>("{}: unknown extension; give --format, or end a folder's name with /", name);
  if (given && implied && given != implied && destination.path.extension() != ".txt") {
    fail<UsageError>("{}: its extension disagrees with --format {}", name, name_of(kNoteFormats, *given));
  }
  return given ? *given : *implied;
}

std::string format_pitch_curve(std::span<const PitchPoint> curve) {
  std::string text = "time,pitch,confidence\n";
  for (const PitchPoint& point : curve) {
    text += format_number(point.time_s, 6) + ',' + format_number(point.pitch_midi, 3) + ',' +
            format_number(point.confidence, 4) + '\n';
  }
  return text;
}

void write(const Destination& destination, const Input& input, std::string_view bytes) {
  destination.kind == Kind::kStandardOutput ? print(bytes) : write_file(destination.path_for(input), bytes);
}

/// The places of the notes and, if it is wanted, of the pitch curve.
struct Outputs {
  Outputs(const TranscribeArguments& arguments, const Inputs& inputs) {
    const bool piped = arguments.batch.output.empty() && !inputs.many && inputs.files.front().is_standard();
    Destination& notes = destinations.emplace_back(piped ? "-" : arguments.batch.output);
    format = choose_format(arguments.format, notes, inputs.many);
    notes.extension = fmt::format(".{}", name_of(kNoteFormats, format));
    if (notes.is_single() && inputs.files.size() > 1 && !holds_many_songs(format)) {
      fail<UsageError>("a {} file holds one song, not {}; use json or csv, or give -o a folder", notes.extension,
                       inputs.files.size());
    }
    if (arguments.pitch_curve.empty()) return;
    Destination& curve = destinations.emplace_back(arguments.pitch_curve);
    curve.extension = ".pitch.csv";
    if (curve.is_single() && inputs.files.size() > 1) fail<UsageError>("for many songs, give --pitch-curve a folder");
  }

  std::vector<Destination> destinations;
  NoteFormat format;
};

int transcribe(TranscribeArguments& arguments) {
  const Inputs inputs = find_inputs(arguments.batch.audio);
  const Outputs outputs(arguments, inputs);
  const Destination& notes = outputs.destinations.front();
  arguments.notes.pitch_curve = !arguments.pitch_curve.empty();
  const Transcriber transcriber(arguments.model, arguments.run);
  std::vector models{find_checkpoint(arguments.model)};
  if (arguments.notes.separate) models.push_back(find_checkpoint(arguments.run.separator));
  Batch batch("Transcribing", inputs, outputs.destinations, arguments.batch.force, models);

  std::vector<fs::path> files;
  for (const Input& input : batch.inputs()) files.push_back(input.path);
  std::map<std::size_t, Song> gathered;
  const auto take = [&](std::size_t index, Transcription result) {
    if (!result.error.empty()) return batch.report_failure(result.error);
    const Input& input = batch.inputs()[index];
    Song song{input.id, std::move(result.notes)};
    if (notes.is_single()) {
      gathered.emplace(index, std::move(song));
    } else {
      write(notes, input, format_songs({&song, 1}, outputs.format));
    }
    if (arguments.notes.pitch_curve) write(outputs.destinations.back(), input, format_pitch_curve(result.pitch_curve));
  };
  arguments.notes.on_progress = std::bind_front(&Batch::advance, &batch);
  arguments.notes.on_warning = std::bind_front(&Batch::warn, &batch);
  transcriber.transcribe_all(files, arguments.notes, take);
  batch.end_progress();

  std::vector<Song> songs;
  songs.reserve(gathered.size());
  for (auto& [index, song] : gathered) songs.push_back(std::move(song));
  if (!songs.empty()) write(notes, {}, format_songs(songs, outputs.format));
  return batch.exit_code();
}

}  // namespace

Action transcribe_command(CLI::App& app) {
  const auto arguments = std::make_shared<TranscribeArguments>();
  RunOptions& run = arguments->run;
  TranscribeOptions& notes = arguments->notes;
  arguments->batch.declare(app, "A note file, a folder, or - for standard output (default: beside each input)");
  add_choice(app, "--format", kNoteFormats, arguments->format, "Default: the extension of -o, or mid");
  app.add_option("--model", arguments->model, "A shipped model or a checkpoint file")->capture_default_str();
  add_choice(app, "--pitch", kPitches, notes.pitch, "Whole semitones in the singer's tuning, or fractional")
      ->default_str(std::string(name_of(kPitches, notes.pitch)));
  app.add_option("--onset-threshold", notes.onset_threshold, "0 to 1; lower finds more notes (default: the model's)");
  app.add_option("--silence-threshold", notes.silence_threshold,
                 "0 to 1; lower ends notes sooner (default: the model's)");
  app.add_option("--start", notes.start_s, "Skip to this time, in seconds");
  app.add_option("--end", notes.end_s, "Stop at this time, in seconds");
  declare_channel(app, notes.channel);
  CLI::Option* separate = app.add_flag("--separate", notes.separate, "Take the backing out first");
  app.add_option("--separator", run.separator, "A shipped separator or a checkpoint file")
      ->capture_default_str()
      ->needs(separate);
  app.add_option("--pitch-curve", arguments->pitch_curve, "Also write each frame's pitch to this CSV file or folder");
  add_choice(app, "--engine", kEngines, run.engine, "Default: fused if the model has such an engine");
  add_choice(app, "--precision", kForcesFp32, run.force_fp32, "Default: the fastest that the device has");
  declare_machine(app, run.device, run.threads);
  return [arguments] { return transcribe(*arguments); };
}

}  // namespace neume::cli
