#include <algorithm>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "cli/batch.h"
#include "cli/choice.h"
#include "cli/labelled.h"
#include "labels/adjust_report.h"
#include "neume/transcriber.h"
#include "notes/note_files.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

constexpr double kWidestAdjustLimitS = 0.2;

struct AdjustArguments {
  LabelArguments labels;
  std::optional<NoteFormat> format;
  std::string model = kUnvoiced;
  double limit_s = kAdjustLimitS;
  bool separate = true;
  RunOptions run;
  fs::path plots, frame_labels;
  bool json = false;

  fs::path frame_labels_of(const Input& input) const {
    std::error_code left_to_the_reader;
    return fs::is_directory(frame_labels, left_to_the_reader) ? frame_labels / (input.id + ".unv") : frame_labels;
  }
};

/// Scores and charts put onsets on their beats or phonemes, which would undo the moves.
bool keeps_moves(NoteFormat format) {
  return format != NoteFormat::kMusicXml && format != NoteFormat::kUltraStar && format != NoteFormat::kDiffSinger;
}

/// The places of the notes, and then of the plots.
struct AdjustOutputs {
  AdjustOutputs(const AdjustArguments& arguments, const Labelled& labelled) {
    Destination& notes = destinations.emplace_back(arguments.labels.output);
    if (notes.kind != Destination::Kind::kFile && notes.kind != Destination::Kind::kFolder) {
      fail<UsageError>("give -o a file or a folder; standard output takes the report");
    }
    const NoteFormat source = note_format_of(labelled.note_files.front()).value_or(NoteFormat::kTsv);
    format = notes.is_single() ? output_format(notes.path, arguments.format)
                               : arguments.format.value_or(keeps_moves(source) ? source : NoteFormat::kTsv);
    if (!keeps_moves(format)) {
      fail<UsageError>("{} cannot keep the moved times; use mid, json, csv or tsv", name_of(kNoteFormats, format));
    }
    notes.extension = extension_of(format);
    if (notes.is_single() && labelled.songs.size() > 1 && !holds_many_songs(format)) {
      fail<UsageError>("{}: it can hold one song, not {}; use json or csv, or give -o a folder", notes.path.string(),
                       labelled.songs.size());
    }
    if (arguments.plots.empty()) return;
    for (const char* name : kAdjustPlotFiles) {
      const fs::path& path = destinations.emplace_back((arguments.plots / name).string()).path;
      if (std::error_code unknown; !arguments.labels.force && fs::exists(fs::symlink_status(path, unknown))) {
        fail("{}: exists already; --force replaces it", path.string());
      }
    }
  }

  std::vector<Destination> destinations;
  NoteFormat format;
};

class SongAdjuster {
 public:
  struct Result {
    Song song;
    AdjustedSong adjusted;
    std::optional<JudgedClip> judged;
  };

  /// One for each worker.
  static std::vector<SongAdjuster> for_workers(const AdjustArguments& arguments, const Workforce& force) {
    const Checkpoint classifier = read_checkpoint(find_checkpoint(arguments.model));
    const Checkpoint separator =
        arguments.separate ? read_checkpoint(find_checkpoint(arguments.run.separator)) : Checkpoint();
    std::vector<SongAdjuster> adjusters;
    adjusters.reserve(force.workers);
    for (int i = 0; i < force.workers; ++i) adjusters.emplace_back(arguments, classifier, separator, force);
    return adjusters;
  }

  SongAdjuster(const AdjustArguments& arguments, const Checkpoint& classifier, const Checkpoint& separator,
               const Workforce& force)
      : arguments_(arguments),
        classifier_(classifier, force.device, force.threads_each),
        separator_(arguments.separate ? make_separator(separator, force.device, force.threads_each) : nullptr) {}

  const UnvoicedDecoding& decoding() const { return classifier_.decoding(); }

  Result adjust(const Input& input, const Song& song) const {
    std::vector<float> log_odds = classifier_.log_odds(input.path, arguments_.labels.channel, separator_.get());
    Result result{song, {song.id, classifier_.segments(log_odds)}};
    result.adjusted.adjustment = adjust_onsets(song.notes, result.adjusted.segments, arguments_.limit_s);
    result.song.notes = result.adjusted.adjustment.notes;
    if (!arguments_.frame_labels.empty()) {
      const fs::path file = arguments_.frame_labels_of(input);
      result.judged = {std::move(log_odds), read_unvoiced_frames(file)};
      check_unvoiced_length(file, result.judged->labels, result.judged->log_odds.size());
    }
    return result;
  }

 private:
  const AdjustArguments& arguments_;
  UnvoicedClassifier classifier_;
  std::unique_ptr<Separator> separator_;
};

std::vector<fs::path> read_by_adjust(const AdjustArguments& arguments, const Labelled& labelled) {
  std::vector<fs::path> files = labelled.note_files;
  files.push_back(find_checkpoint(arguments.model));
  if (arguments.separate) files.push_back(find_checkpoint(arguments.run.separator));
  if (arguments.frame_labels.empty()) return files;
  if (labelled.songs.size() > 1 && arguments.frame_labels_of({}) == arguments.frame_labels) {
    fail<UsageError>("for many songs, give --frame-labels a folder");
  }
  for (const Input& input : labelled.inputs.files) files.push_back(arguments.frame_labels_of(input));
  return files;
}

int adjust_labels(const AdjustArguments& arguments) {
  if (!(arguments.limit_s >= 0 && arguments.limit_s <= kWidestAdjustLimitS)) {
    fail<UsageError>("--limit is {}; use 0 to {} seconds", arguments.limit_s, kWidestAdjustLimitS);
  }
  const Labelled labelled = pair_with_notes(arguments.labels);
  const AdjustOutputs outputs(arguments, labelled);
  const Destination& notes = outputs.destinations.front();
  Batch batch("Adjusting", labelled.inputs, outputs.destinations, arguments.labels.force,
              read_by_adjust(arguments, labelled));
  const auto adjusters =
      SongAdjuster::for_workers(arguments, batch.workforce(arguments.run.device, arguments.run.threads));

  std::vector<std::optional<SongAdjuster::Result>> results(batch.inputs().size());
  batch.for_each(static_cast<int>(adjusters.size()), [&](std::size_t index, int worker) {
    const Input& input = batch.inputs()[index];
    SongAdjuster::Result result = adjusters[worker].adjust(input, labelled.songs.at(input.id));
    if (!notes.is_single()) write_file(notes.path_for(input), format_songs({&result.song, 1}, outputs.format));
    results[index] = std::move(result);
  });

  AdjustReport report{arguments.limit_s, adjusters.front().decoding()};
  std::vector<Song> gathered;
  for (auto& result : results) {
    if (!result) continue;
    gathered.push_back(std::move(result->song));
    report.songs.push_back(std::move(result->adjusted));
    if (result->judged) report.judged.push_back(std::move(*result->judged));
  }
  if (report.songs.empty()) return batch.exit_code();
  if (notes.is_single()) write_file(notes.path, format_songs(gathered, outputs.format));
  if (!arguments.plots.empty()) {
    const auto plots = adjust_plots(report);
    for (std::size_t i = 0; i < plots.size(); ++i) write_file(outputs.destinations[i + 1].path, format_svg(plots[i]));
  }
  print(arguments.json ? adjust_report_as_json(report) : adjust_report_as_text(report));
  return batch.exit_code();
}

}  // namespace

Action labels_adjust_command(CLI::App& app) {
  const auto arguments = std::make_shared<AdjustArguments>();
  RunOptions& run = arguments->run;
  arguments->labels.declare(app, "A note file, or a folder, for the adjusted labels")->required();
  add_choice(app, "--format", kNoteFormats, arguments->format, "Default: the extension of -o, or that of NOTES");
  app.add_option("--limit", arguments->limit_s, "Move onsets that are nearer to a segment than this, in seconds")
      ->capture_default_str();
  app.add_flag("--separate,!--no-separate", arguments->separate,
               "Default: take the backing out of songs that have any");
  app.add_option("--separator", run.separator, "A shipped separator or a checkpoint file")->capture_default_str();
  app.add_option("--model", arguments->model, "A classifier of unvoiced frames")->capture_default_str();
  app.add_option("--plots", arguments->plots, "A folder for three SVG charts")->type_name("DIR");
  app.add_option("--frame-labels", arguments->frame_labels, "A .unv file, or a folder, to score the classifier against")
      ->type_name("PATH");
  app.add_flag("--json", arguments->json, "Print the moves and counts as JSON");
  declare_machine(app, run.device, run.threads);
  app.footer(
      "Examples:\n"
      "  neume labels adjust take.wav take.mid -o adjusted.mid\n"
      "  neume labels adjust songs/ labels.json -o adjusted.json --plots plots/ > moves.txt");
  return [arguments] { return adjust_labels(*arguments); };
}

}  // namespace neume::cli
