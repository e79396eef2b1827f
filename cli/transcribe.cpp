#include <memory>
#include <set>

#include "base/failures.h"
#include "cli/batch.h"
#include "cli/choice.h"
#include "cli/note_options.h"
#include "cli/note_output.h"
#include "cli/segment_source.h"
#include "cli/write_options.h"
#include "infer/frame_finder.h"
#include "labels/page.h"
#include "neume/transcriber.h"
#include "notes/segments.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

struct TranscribeArguments {
  BatchArguments batch;
  std::string model = kDefaultModel;
  NoteOutputArguments output;
  std::string pitch_curve;
  RunOptions run;
  TranscribeOptions notes;
  fs::path segments;
  NoteReadOptions segment_reading;
  bool no_slurs = false;
};

std::string format_pitch_curve(std::span<const PitchPoint> curve) {
  std::string text = "time,pitch,confidence\n";
  for (const PitchPoint& point : curve) {
    text += format_number(point.time_s, 6) + ',' + format_number(point.pitch_midi, 3) + ',' +
            format_number(point.confidence, 4) + '\n';
  }
  return text;
}

/// The place of the notes and, if it is wanted, of the pitch curve.
std::vector<Destination> destinations_of(const NoteOutput& output, const std::string& pitch_curve,
                                         const Inputs& inputs) {
  std::vector destinations{output.destination()};
  if (pitch_curve.empty()) return destinations;
  Destination& curve = destinations.emplace_back(pitch_curve);
  curve.extension = ".pitch.csv";
  if (curve.is_single() && inputs.files.size() > 1) fail<UsageError>("for many songs, give --pitch-curve a folder");
  return destinations;
}

/// The batch's inputs, less those that lack the segments that were asked for.
std::vector<Input> inputs_to_run(Batch& batch, const Inputs& inputs, const SegmentSource& segments) {
  std::vector<Input> kept;
  for (const Input& input : batch.inputs()) {
    segments.given() && segments.find(input) == nullptr ? batch.report_failure(segments.failure(input))
                                                        : kept.push_back(input);
  }
  std::set<const Song*> used;
  for (const Input& input : inputs.files) used.insert(segments.find(input));
  const auto is_unused = [&](const Song& song) { return !used.contains(&song); };
  if (const auto first = std::ranges::find_if(segments.songs(), is_unused); first != segments.songs().end()) {
    batch.warn(fmt::format("{}: no recording was given for {} of its songs, such as {}", segments.files()[0].string(),
                           std::ranges::count_if(segments.songs(), is_unused), in_quotes(first->id)));
  }
  return kept;
}

/// Reports a recording that cannot go in a page before the work of transcribing it.
bool fits_page(const Input& input, Batch& batch) {
  const auto failure = failure_of([&] { check_fits_page(input.path); });
  if (failure) batch.report_failure(*failure);
  return !failure;
}

Song filled_song(Song song, const Transcription& sung, const TranscribeArguments& arguments, const Input& input,
                 Batch& batch) {
  const std::size_t wanted = song.notes.size();
  const FillOptions options{!arguments.no_slurs, arguments.notes.pitch == Pitch::kScore};
  song.notes =
      naming(input.path.string(), [&] { return fill_segments(song.notes, sung.notes, sung.pitch_curve, options); });
  std::set<int> filled;
  for (const Note& note : song.notes) filled.insert(note.segment);
  if (filled.size() < wanted) {
    batch.warn(fmt::format("{}: no pitch in {} of {} segments, which become rests", input.path.string(),
                           wanted - filled.size(), wanted));
  }
  return song;
}

int transcribe(const TranscribeArguments& arguments) {
  const Inputs inputs = find_inputs(arguments.batch.audio);
  const SegmentSource segments(arguments.segments, arguments.segment_reading, inputs);
  NoteOutput output(arguments.batch.output, arguments.output, inputs, segments);
  const std::vector<Destination> destinations = destinations_of(output, arguments.pitch_curve, inputs);
  const Transcriber transcriber(arguments.model, arguments.run);
  std::vector<fs::path> also_read = segments.files();
  also_read.push_back(find_checkpoint(arguments.model));
  if (arguments.notes.separate) also_read.push_back(find_checkpoint(arguments.run.separator));
  Batch batch("Transcribing", inputs, destinations, arguments.batch.force, also_read,
              std::bind_front(&NoteOutput::is_done, &output));

  std::vector<Input> running = inputs_to_run(batch, inputs, segments);
  if (output.writes_page()) std::erase_if(running, [&](const Input& input) { return !fits_page(input, batch); });
  std::vector<fs::path> files;
  files.reserve(running.size());
  for (const Input& input : running) files.push_back(input.path);
  TranscribeOptions options = arguments.notes;
  options.pitch_curve =
      !arguments.pitch_curve.empty() || arguments.output.options.bends || segments.given() || output.writes_page();
  if (segments.given()) options.pitch = Pitch::kSung;
  options.on_progress = std::bind_front(&Batch::advance, &batch);
  options.on_warning = std::bind_front(&Batch::warn, &batch);

  const auto take = [&](std::size_t index, Transcription result) {
    if (!result.error.empty()) return batch.report_failure(result.error);
    const Input& input = running[index];
    Song song = segments.given() ? filled_song(*segments.find(input), result, arguments, input, batch)
                                 : Song{input.id, std::move(result.notes)};
    if (destinations.size() > 1) write_result(destinations[1], input, format_pitch_curve(result.pitch_curve));
    song.pitch_curve = std::move(result.pitch_curve);
    if (!input.is_standard()) song.audio_name = input.path.filename().string();
    output.add(input, std::move(song), options.channel);
  };
  transcriber.transcribe_all(files, options, take);
  batch.end_progress();
  output.finish();
  return batch.exit_code();
}

void declare_segments(CLI::App& app, TranscribeArguments& arguments) {
  CLI::Option* segments = app.add_option("--segments", arguments.segments,
                                         "Keep the timing and lyrics of this file or folder, and fill in the pitch")
                              ->type_name("FILE|DIR")
                              ->excludes("--start")
                              ->excludes("--end")
                              ->group("Segments");
  app.add_flag("--no-slurs", arguments.no_slurs, "Never split a segment where its pitch changes");
  add_note_read_options(app, "--segments-", arguments.segment_reading);
  for (const char* name : {"--no-slurs", "--segments-columns", "--segments-track"})
    app.get_option(name)->needs(segments)->group("Segments");
}

}  // namespace

Action transcribe_command(CLI::App& app) {
  const auto arguments = std::make_shared<TranscribeArguments>();
  RunOptions& run = arguments->run;
  TranscribeOptions& notes = arguments->notes;
  arguments->batch.declare(app, "A note file, a folder, or - for standard output (default: beside each input)");
  add_choice(app, "--format", kOutputFormats, arguments->output.format, "Default: the extension of -o, or mid");
  app.add_flag("--skip-existing", arguments->output.skip_existing, "Resume: leave out inputs whose notes are there");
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
  add_write_options(app, arguments->output.options);
  declare_segments(app, *arguments);
  app.footer(
      "Examples:\n"
      "  neume transcribe song.mp3\n"
      "  neume transcribe song.mp3 --format html\n"
      "  neume transcribe take.wav --tempo 96 --quantize 1/16 --bends\n"
      "  neume transcribe take.wav -o take.musicxml --time-signature 3/4\n"
      "  neume transcribe wavs/ --segments transcriptions.csv -o filled.csv --skip-existing");
  return [arguments] { return transcribe(*arguments); };
}

}  // namespace neume::cli
