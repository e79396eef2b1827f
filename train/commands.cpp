#include "train/commands.h"

#include <nlohmann/json.hpp>

#include "infer/separator.h"
#include "train/evaluation.h"
#include "train/prepare.h"
#include "train/separated_sets.h"
#include "train/stems.h"
#include "train/trainer.h"

namespace neume {
namespace {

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
  const Config config = load(request);
  train(config, resume);
  return fmt::format("Trained {} steps into {}\n", config.train.steps, config.run.string());
}

std::string tune(const ScoringRequest& request, const std::filesystem::path& output) {
  const Split split = value_named(kSplits, request.split, "--split");
  if (split == Split::kTest)
    fail<UsageError>("a threshold tuned on the test split would flatter it; use train or valid");
  Checkpoint checkpoint = read_checkpoint(find_checkpoint(request.model));
  const ThresholdSearch search = search_thresholds(checkpoint, load(request), split);
  checkpoint.decoder = search.best;
  write_checkpoint(output, checkpoint);

  std::string text;
  for (const auto& [threshold, f1] : search.onset)
    text += fmt::format("onset {:.2f}: COn {:.2f}\n", threshold, 100 * f1);
  for (const auto& [threshold, f1] : search.silence) {
    text += fmt::format("silence {:.2f}: COnPOff {:.2f}\n", threshold, 100 * f1);
  }
  return text + fmt::format("Wrote {} with the onset threshold {:.2f} and the silence threshold {:.2f}\n",
                            output.string(), search.best.onset_threshold, search.best.silence_threshold);
}

std::string benchmark_separator(const std::vector<SeparationScore>& scores, const ScoringRequest& request, bool json) {
  if (scores.empty()) {
    fail("{}: a separator is scored on sets with 'backing', and none has songs in the {} split",
         request.config.path.string(), request.split);
  }
  std::string text;
  nlohmann::ordered_json sets;
  for (const auto& [set, songs, mean_db, median_db] : scores) {
    sets[set] = {{"songs", songs}, {"sdr_gained_db", mean_db}, {"median_sdr_gained_db", median_db}};
    text += fmt::format("{}, {} split, {} songs: {:.2f} dB of SDR gained on average, median {:.2f}\n", set,
                        request.split, songs, mean_db, median_db);
  }
  return json ? sets.dump(2) + "\n" : text + kSdrDefinition + "\n";
}

std::string benchmark(const ScoringRequest& request, bool json) {
  const Split split = value_named(kSplits, request.split, "--split");
  const Config config = load(request);
  const Checkpoint checkpoint = read_checkpoint(find_checkpoint(request.model));
  if (checkpoint.architecture == kSeparator || config.trains_separator()) {
    return benchmark_separator(score_separator(checkpoint, config, split), request, json);
  }
  std::string text;
  nlohmann::ordered_json sets;
  for (const HeardSet& heard : hear_split(checkpoint, config, split, Scope::kAll)) {
    const DataSet& set = *heard.set;
    if (!set.singing) {
      const double rate = notes_per_minute(heard, checkpoint.decoder);
      sets[set.name]["notes_per_minute"] = rate;
      text += fmt::format("set: {}\n{:.2f} notes a minute where nobody sings\n\n", set.name, rate);
      continue;
    }
    Report report = score_set(heard, checkpoint.decoder);
    report.conditions = {
        {"set", set.name},
        {"split", request.split},
        {"model", request.model},
        {"audio", set.separate.wanted() ? set.audio + ", separated by " + describe(set.separate) : set.audio},
        {"songs without audio", std::to_string(heard.missing_songs)},
        {"label shift", fmt::format("{:+g} ms", 1000 * set.shift_s)},
        {"pitch", set.sung_pitch ? "sung" : "score"}};
    sets[set.name] = nlohmann::ordered_json::parse(report_as_json(report));
    text += report_as_text(report) + "\n";
  }
  if (text.empty()) fail("{}: no set has songs to score in the {} split", request.config.path.string(), request.split);
  return json ? sets.dump(2) + "\n" : text;
}

}  // namespace
}  // namespace neume

extern "C" {
neume::TrainCommands neume_train_commands{neume::prepare, neume::run_training, neume::tune, neume::benchmark};
}
