#include "infer/efficientnet_weights.h"

#include <array>
#include <limits>

#include "base/error.h"
#include "infer/fused_engines.h"

namespace neume {
namespace {

struct Stage {
  int blocks, stride;
};

/// What the weights' shapes do not tell of EfficientNet-b0.
constexpr std::array<Stage, 7> kStages{{{1, 1}, {2, 2}, {2, 2}, {3, 2}, {3, 1}, {4, 2}, {1, 1}}};
constexpr int kStemStride = 2;

/// The length of one axis of a convolution's weights.
int extent(const Checkpoint& checkpoint, const std::string& name, std::size_t axis) {
  const auto& shape = checkpoint.weight(name + ".weight").shape;
  if (shape.size() != 4 || shape[axis] < 1 || shape[axis] > std::numeric_limits<int>::max()) {
    fail("the checkpoint does not match {}: {}.weight is not a convolution's", checkpoint.architecture, name);
  }
  return static_cast<int>(shape[axis]);
}

/// With an empty `norm`, the convolution has a bias of its own.
Pointwise read_pointwise(const Checkpoint& checkpoint, const std::string& name, const std::string& norm, int inputs) {
  const int outputs = extent(checkpoint, name, 0);
  Pointwise layer{inputs, outputs, checkpoint.weight(name + ".weight", {outputs, inputs, 1, 1}).values};
  layer.bias = norm.empty() ? checkpoint.weight(name + ".bias", {outputs}).values
                            : fold_batch_norm(checkpoint, norm, outputs, layer.weights);
  return layer;
}

Spatial read_spatial(const Checkpoint& checkpoint, const std::string& name, const std::string& norm, int channels,
                     int stride) {
  const int size = extent(checkpoint, name, 2);
  Spatial layer{channels, size, stride, checkpoint.weight(name + ".weight", {channels, 1, size, size}).values};
  layer.bias = fold_batch_norm(checkpoint, norm, channels, layer.weights);
  return layer;
}

InvertedResidual read_block(const Checkpoint& checkpoint, const std::string& prefix, int channels, int stride) {
  InvertedResidual block;
  const bool expands = !prefix.starts_with("blocks.0.");
  if (expands) {
    block.expand = read_pointwise(checkpoint, prefix + "conv_pw", prefix + "bn1", channels);
    channels = block.expand.outputs;
  }
  block.depthwise = read_spatial(checkpoint, prefix + "conv_dw", prefix + (expands ? "bn2" : "bn1"), channels, stride);
  block.squeeze = read_pointwise(checkpoint, prefix + "se.conv_reduce", "", channels);
  block.excite = read_pointwise(checkpoint, prefix + "se.conv_expand", "", block.squeeze.outputs);
  block.project = expands ? read_pointwise(checkpoint, prefix + "conv_pwl", prefix + "bn3", channels)
                          : read_pointwise(checkpoint, prefix + "conv_pw", prefix + "bn2", channels);
  return block;
}

}  // namespace

EfficientNetWeights read_efficientnet(const Checkpoint& checkpoint) {
  EfficientNetWeights weights;
  int channels = extent(checkpoint, "conv_stem", 0);
  weights.stem = read_spatial(checkpoint, "conv_stem", "bn1", channels, kStemStride);
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    const auto [blocks, stride] = kStages[stage];
    for (int i = 0; i < blocks; ++i) {
      weights.blocks.push_back(
          read_block(checkpoint, fmt::format("blocks.{}.{}.", stage, i), channels, i == 0 ? stride : 1));
      channels = weights.blocks.back().project.outputs;
    }
    if (checkpoint.weights.contains(fmt::format("blocks.{}.{}.conv_dw.weight", stage, blocks))) {
      fail("the checkpoint does not match {}: stage {} has more than {} blocks", checkpoint.architecture, stage,
           blocks);
    }
  }
  weights.head = read_pointwise(checkpoint, "conv_head", "bn2", channels);
  const int outputs = output_count(checkpoint.head);
  weights.classifier = {weights.head.outputs, outputs,
                        checkpoint.weight("classifier.weight", {outputs, weights.head.outputs}).values,
                        checkpoint.weight("classifier.bias", {outputs}).values};
  return weights;
}

}  // namespace neume
