#include "infer/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/failures.h"
#include "base/grid.h"
#include "base/installation.h"

namespace neume {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kMetadataKey = "neume";
constexpr const char* kExtension = ".safetensors";

json describe_cqt() {
  return {{"sample_rate_hz", kSampleRateHz},
          {"hop_samples", kHopSamples},
          {"bins", kBins},
          {"bins_per_octave", kBinsPerOctave},
          {"lowest_midi", kLowestMidi}};
}

DecoderOptions parse_decoder(const json& decoder) {
  const auto within = [](const char* key, double value, double least, double most) {
    if (!(value >= least && value <= most)) fail("its {} is {}, not {} to {}", key, value, least, most);
    return value;
  };
  const auto threshold = [&](const char* key) { return static_cast<float>(within(key, decoder.at(key), 0, 1)); };
  return {value_named(kDecoderRules, decoder.at("rules").get<std::string>(), "rules"), threshold("onset_threshold"),
          threshold("silence_threshold"), within("shift_s", decoder.value("shift_s", 0.0), -10, 10)};
}

Checkpoint parse(Safetensors file) {
  if (!file.metadata.contains(kMetadataKey)) fail("not a Neume checkpoint: it has no '{}' metadata", kMetadataKey);
  const json metadata = json::parse(file.metadata.at(kMetadataKey));
  if (const double version = metadata.at("format_version"); version > Checkpoint::kFormatVersion) {
    fail("checkpoint format {} is newer than this Neume reads ({}); upgrade Neume", version,
         Checkpoint::kFormatVersion);
  }
  const json& front_end = metadata.at("front_end");
  if (front_end.at("cqt") != describe_cqt()) fail("its CQT is not the one Neume computes, {}", describe_cqt().dump());
  for (const auto& [name, array] : file.arrays) {
    if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) {
      fail("weight {} holds values that are not finite", name);
    }
  }
  return {.architecture = metadata.at("architecture"),
          .hyperparameters = metadata.at("hyperparameters"),
          .level = value_named(kLevels, front_end.at("level").get<std::string>(), "level"),
          .head = value_named(kHeads, metadata.at("head").get<std::string>(), "head"),
          .decoder = parse_decoder(metadata.at("decoder")),
          .training_data = metadata.at("training_data"),
          .weights = std::move(file.arrays)};
}

}  // namespace

const Array& Checkpoint::weight(const std::string& name) const {
  const auto found = weights.find(name);
  if (found == weights.end()) fail("the checkpoint does not match {}: it has no weight {}", architecture, name);
  return found->second;
}

const Array& Checkpoint::weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
  const Array& array = weight(name);
  if (array.shape != shape) {
    fail("the checkpoint does not match {}: weight {} has shape {}, not {}", architecture, name, array.shape, shape);
  }
  return array;
}

std::vector<std::string> shipped_models() {
  std::vector<std::string> names;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(models_folder(), no_folder)) {
    if (entry.path().extension() == kExtension) names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

fs::path find_checkpoint(const std::string& name_or_path) {
  const auto names = shipped_models();
  if (std::ranges::binary_search(names, name_or_path)) return models_folder() / (name_or_path + kExtension);
  if (!fs::exists(name_or_path)) {
    fail("{}: no such checkpoint file, and the shipped models are {}", name_or_path, fmt::join(names, ", "));
  }
  return name_or_path;
}

Checkpoint read_checkpoint(const fs::path& path) {
  Safetensors file = read_safetensors(path);
  try {
    return naming(path.string(), [&] { return parse(std::move(file)); });
  } catch (const json::exception& error) {
    fail("{}: damaged checkpoint metadata: {}", path.string(), error.what());
  }
}

void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint, Storage storage) {
  const json metadata = {{"format_version", Checkpoint::kFormatVersion},
                         {"architecture", checkpoint.architecture},
                         {"hyperparameters", checkpoint.hyperparameters},
                         {"front_end", {{"cqt", describe_cqt()}, {"level", name_of(kLevels, checkpoint.level)}}},
                         {"head", name_of(kHeads, checkpoint.head)},
                         {"decoder",
                          {{"rules", name_of(kDecoderRules, checkpoint.decoder.rules)},
                           {"onset_threshold", checkpoint.decoder.onset_threshold},
                           {"silence_threshold", checkpoint.decoder.silence_threshold},
                           {"shift_s", checkpoint.decoder.shift_s}}},
                         {"training_data", checkpoint.training_data}};
  write_safetensors(path, {checkpoint.weights, {{kMetadataKey, metadata.dump()}}}, storage);
}

}  // namespace neume
