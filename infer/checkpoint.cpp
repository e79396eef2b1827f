#include "infer/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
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

Checkpoint parse(Safetensors file) {
  if (!file.metadata.contains(kMetadataKey)) fail("not a Neume checkpoint: it has no '{}' metadata", kMetadataKey);
  const json metadata = json::parse(file.metadata.at(kMetadataKey));
  if (const int version = metadata.at("format_version"); version > Checkpoint::kFormatVersion) {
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
  const json& decoder = metadata.at("decoder");
  return {.architecture = metadata.at("architecture"),
          .hyperparameters = metadata.at("hyperparameters"),
          .level = value_named(kLevels, front_end.at("level").get<std::string>(), "level"),
          .head = value_named(kHeads, metadata.at("head").get<std::string>(), "head"),
          .decoder = {value_named(kDecoderRules, decoder.at("rules").get<std::string>(), "rules"),
                      decoder.at("onset_threshold"), decoder.at("silence_threshold"), decoder.value("shift_s", 0.0)},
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
    return parse(std::move(file));
  } catch (const json::exception& error) {
    fail("{}: damaged checkpoint metadata: {}", path.string(), error.what());
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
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
