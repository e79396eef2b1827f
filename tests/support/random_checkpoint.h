#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "infer/checkpoint.h"
#include "infer/harmonic_plan.h"

/// Untrained checkpoints whose outputs stay near 1 and still depend on the input.
namespace neume {

class RandomWeights {
 public:
  explicit RandomWeights(unsigned seed) : random_(seed) {}

  void uniform(const std::string& name, const std::vector<std::int64_t>& shape, float least, float most) {
    std::vector<float> values(std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
    for (float& value : values) value = least + (most - least) * static_cast<float>(random_()) / 0x1p32F;
    arrays[name] = {shape, std::move(values)};
  }

  /// Filters that multiply the size of their input by about `gain`.
  void filters(const std::string& name, const std::vector<std::int64_t>& shape, float gain) {
    const auto inputs = std::reduce(shape.begin() + 1, shape.end(), std::int64_t{1}, std::multiplies());
    const float bound = gain * std::sqrt(3 / static_cast<float>(inputs));
    uniform(name + ".weight", shape, -bound, bound);
  }

  void biased(const std::string& name, const std::vector<std::int64_t>& shape, float gain) {
    filters(name, shape, gain);
    uniform(name + ".bias", {shape[0]}, -0.2F, 0.2F);
  }

  void normalised(const std::string& name, const std::string& norm, const std::vector<std::int64_t>& shape,
                  float gain) {
    filters(name, shape, gain);
    uniform(norm + ".weight", {shape[0]}, 0.7F, 1.3F);
    uniform(norm + ".bias", {shape[0]}, -0.2F, 0.2F);
    uniform(norm + ".running_mean", {shape[0]}, -0.2F, 0.2F);
    uniform(norm + ".running_var", {shape[0]}, 0.5F, 1.5F);
  }

  Arrays arrays;

 private:
  std::mt19937 random_;
};

inline Checkpoint random_efficientnet(Head head = Head::kPaper, unsigned seed = 1) {
  struct Stage {
    int blocks, size, outputs;
  };
  constexpr std::array<Stage, 7> kStages{
      {{1, 3, 16}, {2, 3, 24}, {2, 5, 40}, {3, 3, 80}, {3, 5, 112}, {4, 5, 192}, {1, 3, 320}}};
  RandomWeights weights(seed);
  int inputs = 32;
  weights.normalised("conv_stem", "bn1", {inputs, 1, 3, 3}, 3);
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    const auto [blocks, size, outputs] = kStages[stage];
    for (int block = 0; block < blocks; ++block) {
      const std::string prefix = "blocks." + std::to_string(stage) + "." + std::to_string(block) + ".";
      const bool expands = stage > 0;
      const int channels = expands ? 6 * inputs : inputs;
      if (expands) weights.normalised(prefix + "conv_pw", prefix + "bn1", {channels, inputs, 1, 1}, 1.5F);
      // On the later maps, which are one column wide, most taps meet only padding.
      weights.normalised(prefix + "conv_dw", prefix + (expands ? "bn2" : "bn1"), {channels, 1, size, size},
                         stage < 3 ? 1.5F : 2.8F);
      weights.biased(prefix + "se.conv_reduce", {inputs / 4, channels, 1, 1}, 1);
      weights.biased(prefix + "se.conv_expand", {channels, inputs / 4, 1, 1}, 1);
      weights.normalised(prefix + (expands ? "conv_pwl" : "conv_pw"), prefix + (expands ? "bn3" : "bn2"),
                         {outputs, channels, 1, 1}, block == 0 ? 1.8F : 0.7F);
      inputs = outputs;
    }
  }
  weights.normalised("conv_head", "bn2", {1280, inputs, 1, 1}, 1.5F);
  weights.biased("classifier", {output_count(head), 1280}, 2);
  return {.architecture = "efficientnet", .level = Level::kPeak, .head = head, .weights = std::move(weights.arrays)};
}

inline Checkpoint random_harmonic(const Hyperparameters& hyperparameters = {}, unsigned seed = 1) {
  const HarmonicPlan plan(hyperparameters);
  RandomWeights weights(seed);
  const auto add = [&](const HarmonicLayer& layer, float gain) {
    weights.normalised(layer.name + ".conv", layer.name + ".bn",
                       {layer.outputs, layer.inputs, std::ssize(layer.row_offsets), layer.bin_taps}, gain);
  };
  for (const HarmonicLayer& layer : plan.pitch_layers) add(layer, 0.8F);
  weights.filters("readout", {1, plan.follow.channels}, 4);
  add(plan.from_pitch, 1);
  add(plan.from_spectrum, 1);
  for (const HarmonicLayer& layer : plan.time_layers) add(layer, 0.4F);
  weights.biased("output", {2, plan.from_pitch.outputs}, 1);
  weights.biased("emphasis", {1, plan.from_pitch.outputs}, 1);
  return {.architecture = "harmonic",
          .hyperparameters = plan.hyperparameters,
          .level = Level::kRunning,
          .head = Head::kCurve,
          .decoder = {.rules = DecoderRules::kInterpolated},
          .weights = std::move(weights.arrays)};
}

}  // namespace neume
