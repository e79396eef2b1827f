#include "train/config.h"

#include <algorithm>

#include "base/failures.h"
#include "infer/device_choice.h"
#include "infer/frame_finder.h"
#include "infer/separator.h"
#include "infer/unvoiced.h"
#include "train/set_config.h"
#include "train/yaml_file.h"

namespace neume {
namespace {

constexpr Names<Schedule, 4> kSchedules{{{"constant", Schedule::kConstant},
                                         {"linear", Schedule::kLinear},
                                         {"cosine", Schedule::kCosine},
                                         {"trapezoid", Schedule::kTrapezoid}}};
constexpr Names<std::optional<Split>, 3> kTuningSplits{
    {{"train", Split::kTrain}, {"valid", Split::kValid}, {"none", std::nullopt}}};
constexpr Names<OptimiserKind, 2> kOptimisers{{{"adam", OptimiserKind::kAdam}, {"muon", OptimiserKind::kMuon}}};

std::optional<Range> read_range(Section& section, const std::string& key, double least, double most) {
  std::vector<double> ends;
  section.read(key, ends);
  if (ends.empty()) return std::nullopt;
  if (ends.size() > 2 || !(least <= ends.front() && ends.front() <= ends.back() && ends.back() <= most)) {
    fail("{} is {}; use [low, high] within {} to {}", section.name(key), ends, least, most);
  }
  return Range{ends.front(), ends.back()};
}

void read_path(Section& section, const std::string& key, std::filesystem::path& path) {
  std::string text = path.string();
  section.read(key, text);
  path = text;
}

void read_model(Section& section, Checkpoint& model) {
  section.read("architecture", model.architecture);
  section.read("head", model.head, kHeads);
  section.read("level", model.level, kLevels);
  section.read("decoder", model.decoder.rules, kDecoderRules);
  section.section("settings", [&](Section& settings) {
    for (const std::string& key : settings.keys()) settings.read(key, model.hyperparameters[key]);
  });
}

void read_augment(Section& section, AugmentOptions& augment, const Config& config) {
  section.read("equaliser_db", augment.equaliser_db, 0, 40);
  if (!config.trains_separator()) augment.gain_db = read_range(section, "gain_db", -120, 40).value_or(augment.gain_db);
  if (config.trains_unvoiced()) return;
  augment.speed = read_range(section, "speed", 0.25, 4).value_or(augment.speed);
  augment.backing_db = read_range(section, "backing_db", -120, 40).value_or(augment.backing_db);
  section.read("mute_chance", augment.mute_chance, 0, 1);
  if (config.trains_separator()) return;
  section.read("transpose_bins", augment.transpose_bins, 0, 48);
  section.read("echo_chance", augment.echo_chance, 0, 1);
  section.read("harmony_chance", augment.harmony_chance, 0, 1);
  augment.noise_db = read_range(section, "noise_db", -120, 40);
  section.read("reverb_chance", augment.reverb_chance, 0, 1);
}

void read_loss(Section& section, LossOptions& loss) {
  section.read("onset_weight", loss.onset_weight, 0, kHuge);
  section.read("onset_positive_weight", loss.onset_positive_weight, 0, kHuge);
  section.read("onset_sigma_frames", loss.onset_sigma_frames, 0, 10);
  section.read("silence_weight", loss.silence_weight, 0, kHuge);
  section.read("pitch_weight", loss.pitch_weight, 0, kHuge);
  section.read("emphasis_weight", loss.emphasis_weight, 0, kHuge);
  section.read("pitch_sigma_bins", loss.pitch_sigma_bins, 0.1, 10);
  section.read("teacher_weight", loss.teacher_weight, 0, kHuge);
}

void read_train(Section& section, TrainOptions& train) {
  section.read("steps", train.steps, 1);
  section.read("batch", train.batch, 2, 65536);
  section.read("parts", train.parts, 0, 4096);
  section.read("frames", train.frames, 1, 8192);
  section.read("only", train.only);
  section.read("optimiser", train.optimiser, kOptimisers);
  section.read("precision", train.force_fp32, kForcesFp32);
  section.read("learning_rate", train.learning_rate, 0, 10);
  section.read("schedule", train.schedule, kSchedules);
  section.read("warmup_steps", train.warmup_steps, 0);
  section.read("weight_decay", train.weight_decay, 0, 10);
  section.read("clip_norm", train.clip_norm, 0, kHuge);
  section.read("dropout", train.dropout, 0, 0.9);
  section.read("average", train.average, 0, 0.999999);
  section.read("max_skipped", train.max_skipped, 1, 1000000);
  section.read("log_every", train.log_every, 1);
  section.read("save_every", train.save_every, 1);
  section.read("validate", train.validate);
  section.read("tune_on", train.tune_on, kTuningSplits);
  section.read("memory_gb", train.memory_gb, 1e-6, kHuge);
}

void read_config(Section& top, Config& config) {
  read_path(top, "run", config.run);
  read_path(top, "store", config.store);
  read_path(top, "start_from", config.start_from);
  top.read("seed", config.seed, 0);
  top.read("device", config.device);
  top.read("threads", config.threads, 0, kMaxThreads);
  top.section("model", [&](Section& section) { read_model(section, config.model); });
  top.section("sets", [&](Section& sets) {
    for (const std::string& name : sets.keys()) {
      sets.section(name, [&](Section& section) { read_set(section, config.sets.emplace_back(DataSet{name}), config); });
    }
  });
  top.section("augment", [&](Section& section) { read_augment(section, config.augment, config); });
  if (!config.trains_separator() && !config.trains_unvoiced()) {
    top.section("loss", [&](Section& section) { read_loss(section, config.loss); });
  }
  if (config.trains_separator()) config.train.memory_gb = 4;
  top.section("train", [&](Section& section) { read_train(section, config.train); });
  top.refuse_unread();
  if (config.sets.empty()) fail("'sets' names no data set");
  const auto any_set_has = [&](double DataSet::* share) {
    return std::ranges::any_of(config.sets, [&](const DataSet& set) { return set.*share > 0; });
  };
  if (any_set_has(&DataSet::backing_chance) && !any_set_has(&DataSet::backing_weight)) {
    fail("a set has a backing_chance, but none has a backing_weight to supply the backing");
  }
}

}  // namespace

bool Config::mixes() const {
  return augment.noise_db || augment.reverb_chance > 0 ||
         std::ranges::any_of(sets, [](const DataSet& set) { return set.backing_chance > 0; });
}

bool Config::trains_separator() const { return model.architecture == kSeparator; }

bool Config::trains_unvoiced() const { return model.architecture == kUnvoiced; }

Config load_config(const std::filesystem::path& path, std::span<const std::string> overrides, Checkpoint model) {
  YAML::Node node = load_yaml(path, overrides);
  Config config{.run = "runs" / path.stem(), .model = std::move(model)};
  naming(path.string(), [&] {
    Section top(node);
    read_config(top, config);
  });
  node.remove("device");
  node.remove("threads");
  config.resolved = YAML::Dump(node) + "\n";
  return config;
}

}  // namespace neume
