#include "infer/harmonic_network.h"

#include <algorithm>

#include "infer/fused_engines.h"

namespace neume {
namespace {

/// `least` widened to take in these offsets.
Context reach_of(std::span<const int> offsets, Context least = {}) {
  return {std::max(least.past, -std::ranges::min(offsets)), std::max(least.future, std::ranges::max(offsets))};
}

HarmonicNetwork::Layer read_layer(const Checkpoint& checkpoint, const HarmonicLayer& layer, int bins,
                                  const ModelTarget& target) {
  const auto& filters = checkpoint.weight(layer.name + ".conv.weight",
                                          {layer.outputs, layer.inputs, std::ssize(layer.row_offsets), layer.bin_taps});
  ConvolutionWeights weights{bins, layer.inputs, layer.outputs, layer.row_offsets, layer.bin_taps, filters.values};
  weights.bias = fold_batch_norm(checkpoint, layer.name + ".bn", layer.outputs, weights.weights);
  return {make_convolution(weights, target.device, precision_of(target)), reach_of(layer.row_offsets)};
}

std::vector<HarmonicNetwork::Layer> read_layers(const Checkpoint& checkpoint, std::span<const HarmonicLayer> layers,
                                                int bins, const ModelTarget& target) {
  std::vector<HarmonicNetwork::Layer> built;
  for (const HarmonicLayer& layer : layers) built.push_back(read_layer(checkpoint, layer, bins, target));
  return built;
}

std::unique_ptr<Convolution> read_output(const Checkpoint& checkpoint, int width, const ModelTarget& target) {
  ConvolutionWeights weights{.inputs = width, .outputs = kChannelMultiple, .row_offsets = {0}, .relu = false};
  const auto append = [&](const std::string& name, int outputs) {
    weights.weights.append_range(checkpoint.weight(name + ".weight", {outputs, width}).values);
    weights.bias.append_range(checkpoint.weight(name + ".bias", {outputs}).values);
  };
  append("output", 2);
  append("emphasis", 1);
  weights.weights.resize(static_cast<std::size_t>(kChannelMultiple) * width);
  weights.bias.resize(kChannelMultiple);
  return make_convolution(weights, target.device, precision_of(target));
}

}  // namespace

HarmonicNetwork::HarmonicNetwork(const Checkpoint& checkpoint, const ModelTarget& target)
    : device(target.device),
      plan(checkpoint.hyperparameters),
      pitch_layers(read_layers(checkpoint, plan.pitch_layers, bins(), target)),
      time_layers(read_layers(checkpoint, plan.time_layers, 1, target)),
      from_pitch(read_layer(checkpoint, plan.from_pitch, 1, target)),
      from_spectrum(read_layer(checkpoint, plan.from_spectrum, 1, target)),
      output(read_output(checkpoint, width(), target)),
      readout(device, checkpoint.weight("readout.weight", {1, channels()}).values),
      follow_context(reach_of(plan.follow.pool_offsets, reach_of(plan.follow.motion_offsets))) {}

}  // namespace neume
