#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <set>

#include "cli/choice.h"
#include "cli/command.h"
#include "cli/note_options.h"
#include "notes/report.h"
#include "notes/song_ids.h"
#include "notes/song_sets.h"

namespace neume::cli {
namespace {

struct EvaluateArguments {
  SongSource reference, estimate;
  Tolerances tolerances;
  std::vector<std::string> split;
  bool skip_missing = false;
  bool json = false;
};

std::size_t drop_references_without_estimate(SongPairs& pairs) {
  std::set<std::string> estimated;
  for (const Song& song : pairs.estimates) estimated.insert(song.id);
  return std::erase_if(pairs.references, [&](const Song& song) { return !estimated.contains(song.id); });
}

void keep_split(SongPairs& pairs, const std::vector<std::string>& split) {
  const auto is_outside = [&](const Song& song) {
    return std::ranges::none_of(split, [&](std::string_view selector) {
      return selects(selector == "train" ? "1-400" : selector == "test" ? "401-500" : selector, song.id);
    });
  };
  std::erase_if(pairs.references, is_outside);
  std::erase_if(pairs.estimates, is_outside);
  if (pairs.references.empty()) {
    fail("--split {} takes no song of the reference; train is 1-400 and test is 401-500", fmt::join(split, ","));
  }
}

int evaluate(const EvaluateArguments& arguments) {
  const double onset_s = arguments.tolerances.onset_s;
  if (!std::isfinite(onset_s) || onset_s < 0)
    fail<UsageError>("--onset-tolerance is {}; give 0 or more seconds", onset_s);

  SongPairs pairs = read_song_pairs(arguments.reference, arguments.estimate);
  if (!arguments.split.empty()) keep_split(pairs, arguments.split);
  const std::size_t skipped = arguments.skip_missing ? drop_references_without_estimate(pairs) : 0;
  Report report = score_songs(pairs.references, pairs.estimates, arguments.tolerances);
  if (!arguments.split.empty())
    report.conditions.emplace_back("split", fmt::to_string(fmt::join(arguments.split, ",")));
  if (arguments.skip_missing)
    report.conditions.emplace_back("songs skipped for having no estimate", std::to_string(skipped));

  for (const std::string& error : pairs.errors) std::fprintf(stderr, "%s\n", error_line(error).c_str());
  for (const std::string& warning : report.warnings)
    std::fprintf(stderr, "%s\n", error_line("warning: " + warning).c_str());
  print(arguments.json ? report_as_json(report) : report_as_text(report));
  return pairs.errors.empty() ? kSuccess : kInputFailed;
}

void add_source(CLI::App& app, const std::string& name, SongSource& source) {
  add_note_read_options(app, "--" + name + "-", source.options);
  add_choice(app, "--" + name + "-format", kNoteFormats, source.format, "In a folder, read only files of this format");
}

}  // namespace

Action evaluate_command(CLI::App& app) {
  const auto arguments = std::make_shared<EvaluateArguments>();
  app.add_option("REFERENCE", arguments->reference.path, "The right notes: a file or a folder")->required();
  app.add_option("ESTIMATE", arguments->estimate.path, "The notes to score: a file or a folder")->required();
  app.add_option("--onset-tolerance", arguments->tolerances.onset_s, "In seconds")
      ->type_name("S")
      ->capture_default_str();
  app.add_flag("--json", arguments->json, "Print the scores as JSON, in fractions");
  app.add_flag("--skip-missing", arguments->skip_missing,
               "Leave out songs with no estimate, which otherwise score zero");
  app.add_option("--split", arguments->split,
                 "Only these songs: MIR-ST500's train or test, or ids such as 7,20-30,annar_*")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_source(app, "reference", arguments->reference);
  add_source(app, "estimate", arguments->estimate);
  app.footer(
      "Examples:\n  neume evaluate reference.tsv song.mid\n  neume evaluate labels.json transcriptions/ --split test "
      "--json");
  return [arguments] { return evaluate(*arguments); };
}

}  // namespace neume::cli
