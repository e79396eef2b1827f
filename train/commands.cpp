#include "train/commands.h"

#include <fmt/ranges.h>

#include "base/files.h"
#include "base/read_files.h"
#include "infer/separator.h"
#include "infer/unvoiced.h"
#include "train/outside_outputs.h"
#include "train/paper_tables.h"
#include "train/path_pattern.h"
#include "train/placeholders.h"
#include "train/prepare.h"
#include "train/start_from.h"
#include "train/stems.h"
#include "train/threshold_search.h"
#include "train/trainer.h"
#include "train/unvoiced_sets.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

Config load(const ConfigRequest& request) { return load_config(request.path, request.overrides); }

/// The config, with only the sets that were asked for.
Config load(const ScoringRequest& request) {
  Config config = load(request.config);
  for (const std::string& name : request.sets) {
    if (std::ranges::count(config.sets, name, &DataSet::name) == 0) {
      fail<UsageError>("{}: it has no set '{}'", request.config.path.string(), name);
    }
  }
  if (!request.sets.empty()) {
    std::erase_if(config.sets, [&](const DataSet& set) { return std::ranges::count(request.sets, set.name) == 0; });
  }
  return config;
}

Prepared prepare(const ConfigRequest& request) { return prepare_sets(load(request)); }

std::string run_training(const ConfigRequest& request, bool resume) {
  return train(load_config(request.path, request.overrides, inherited_model(load(request))), resume);
}

/// Throws before any work if writing `output` would replace something that the request reads.
void refuse_input(const fs::path& output, const ScoringRequest& request, const Config& config,
                  const std::string& other = {}) {
  if (std::error_code absent; !fs::is_regular_file(output, absent)) return;
  ReadFiles inputs{request.config.path};
  const auto add_matches = [&](const std::string& pattern, bool (*is_of_kind)(const fs::path&)) {
    for (const auto& [id, paths] : find_files(pattern, is_of_kind)) {
      for (const fs::path& path : paths) inputs.add(path);
    }
  };
  for (const std::string& model : {request.model, other}) {
    if (!model.empty()) inputs.add(names_outputs(model) ? fs::path(model) : find_checkpoint(model));
    if (!names_outputs(model) || !fs::is_directory(model)) continue;
    add_matches(model + "/**/*.*",
                [](const fs::path& file) { return note_format_of(file) || file.extension() == ".npy"; });
  }
  for (const DataSet& set : config.sets) {
    for (const std::string& pattern : {set.audio, set.notes, set.backing, set.frame_pitch, set.unvoiced}) {
      add_matches(fill(pattern, {{kSplitField, "*"}}), [](const fs::path&) { return true; });
    }
  }
  inputs.refuse(output);
}

fs::path tuned_checkpoint_path(const TuneRequest& request) {
  if (names_outputs(request.model)) {
    if (!request.output.empty())
      fail<UsageError>("{}: it is no checkpoint, so there is none to write with -o", request.model);
    return {};
  }
  if (!request.output.empty()) return request.output;
  fs::path path = fs::path(request.model).replace_extension(".tuned.safetensors");
  if (fs::exists(path)) fail("{}: it exists already; name it with -o to replace it", path.string());
  return path;
}

std::string tune(const TuneRequest& request) {
  const Split split = value_named(kSplits, request.split, "--split");
  if (split == Split::kTest)
    fail<UsageError>("a threshold tuned on the test split would flatter it; use train or valid");
  const Config config = load(request);
  const fs::path output = tuned_checkpoint_path(request);
  for (const fs::path& path : {output, request.plot}) refuse_input(path, request, config);
  const Hearing hearing = hear_model(request.model, config, split, Scope::kSinging);
  if (hearing.sets.empty())
    fail("{}: no set has songs with notes in the {} split", request.config.path.string(), request.split);

  const ThresholdSearch search = search_thresholds(hearing, request.fit_shift);
  if (search.onset.empty() && !request.fit_shift)
    fail<UsageError>("{}: notes have no threshold to tune; give --fit-shift", request.model);
  std::vector<std::string> options;
  if (!search.onset.empty()) {
    options.push_back(fmt::format("--onset-threshold {:.2f} --silence-threshold {:.2f}", search.best.onset_threshold,
                                  search.best.silence_threshold));
  }
  if (request.fit_shift) options.push_back(fmt::format("--shift={:g}", search.best.shift_s));
  std::string text = fmt::format("{}Best: {}\n", format_search(search), fmt::join(options, " "));
  if (!output.empty()) {
    Checkpoint checkpoint = read_checkpoint(find_checkpoint(request.model));
    checkpoint.decoder = search.best;
    write_checkpoint(output, checkpoint);
    text += fmt::format("Wrote {} with these\n", output.string());
  }
  if (!request.plot.empty()) write_file(request.plot, format_svg(plot_search(search)));
  return text;
}

Findings find_scores(const BenchmarkRequest& request, const Config& config) {
  const Split split = value_named(kSplits, request.split, "--split");
  if (!names_outputs(request.model)) {
    const Checkpoint checkpoint = read_checkpoint(find_checkpoint(request.model));
    if (checkpoint.architecture == kUnvoiced || config.trains_unvoiced()) {
      return benchmark_unvoiced(checkpoint, config, split);
    }
    if (checkpoint.architecture == kSeparator || config.trains_separator()) {
      return benchmark_separator(checkpoint, config, split);
    }
  }
  const Benchmark results = run_benchmark(request, config, split);
  return {benchmark_as_markdown(results), benchmark_as_json(results)};
}

std::string benchmark(const BenchmarkRequest& request) {
  const Config config = load(request);
  for (const fs::path& output : request.outputs) refuse_input(output, request, config, request.against);
  const Findings findings = find_scores(request, config);
  for (const fs::path& output : request.outputs) {
    write_file(output, note_format_of(output) == NoteFormat::kJson ? findings.json : findings.text);
  }
  return request.json ? findings.json : findings.text;
}

}  // namespace
}  // namespace neume

extern "C" {
neume::TrainCommands neume_train_commands{neume::prepare, neume::run_training, neume::tune, neume::benchmark};
}
