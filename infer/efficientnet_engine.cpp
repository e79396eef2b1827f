#include <algorithm>
#include <array>
#include <limits>

#include "base/error.h"
#include "base/grid.h"
#include "infer/fused_engines.h"
#include "kernels/blocks.h"
#include "kernels/efficientnet_layers.h"
#include "kernels/windows.h"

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

struct Network {
  std::vector<std::unique_ptr<WindowLayer>> layers;
  std::size_t largest_map_bytes = 0;
};

Network read_network(const Checkpoint& checkpoint, const LayerTarget& target) {
  Network network;
  const Spatial stem = read_spatial(checkpoint, "conv_stem", "bn1", extent(checkpoint, "conv_stem", 0), kStemStride);
  network.layers.push_back(make_stem(stem, target));
  MapShape map = stem.output({kBins, kWindowFrames, 1});
  network.largest_map_bytes = map_bytes(map, target.max_windows);

  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    const auto [blocks, stride] = kStages[stage];
    for (int i = 0; i < blocks; ++i) {
      const auto block =
          read_block(checkpoint, fmt::format("blocks.{}.{}.", stage, i), map.channels, i == 0 ? stride : 1);
      network.layers.push_back(make_inverted_residual(block, map, target));
      map = block.depthwise.output(map);
      map.channels = block.project.outputs;
      network.largest_map_bytes = std::max(network.largest_map_bytes, map_bytes(map, target.max_windows));
    }
    if (checkpoint.weights.contains(fmt::format("blocks.{}.{}.conv_dw.weight", stage, blocks))) {
      fail("the checkpoint does not match {}: stage {} has more than {} blocks", checkpoint.architecture, stage,
           blocks);
    }
  }

  const Pointwise head = read_pointwise(checkpoint, "conv_head", "bn2", map.channels);
  const int outputs = output_count(checkpoint.head);
  const Pointwise classifier{head.outputs, outputs,
                             checkpoint.weight("classifier.weight", {outputs, head.outputs}).values,
                             checkpoint.weight("classifier.bias", {outputs}).values};
  network.layers.push_back(make_classifier(head, classifier, map, target));
  return network;
}

/// Each worker takes a tile of windows through all layers, between two maps of its own.
class EfficientNetEngine final : public FrameModel {
 public:
  EfficientNetEngine(const Checkpoint& checkpoint, const ModelTarget& target)
      : target_(target),
        head_(checkpoint.head),
        tile_(std::clamp<std::size_t>(target.max_rows, 1, preferred_windows(target.device))),
        network_(read_network(checkpoint, {target.device, precision_of(target), tile_})),
        workspaces_(target.device.pool().size()) {
    std::size_t bytes = 0;
    for (const auto& layer : network_.layers) bytes = std::max(bytes, layer->workspace_bytes());
    for (Workspace& workspace : workspaces_) {
      for (auto& map : workspace.maps) map = {target.device, network_.largest_map_bytes / sizeof(float)};
      workspace.scratch = {target.device, bytes};
    }
  }

  Context context() const override { return {kWindowRadius, kWindowRadius}; }

  void run(std::span<const float> frames, std::span<float> outputs) override {
    const std::size_t windows = count_output_rows(frames, outputs, context(), head_, target_.max_rows);
    const std::size_t width = output_count(head_);
    for_each_block(target_.device.pool(), windows, tile_, [&](std::size_t first, std::size_t count, int worker) {
      const auto input = frames.subspan(first * kBins, (count + context().total()) * kBins);
      float* output = &outputs[first * width];
      // Windows of digital silence all give one output. Only the host can look at the frames.
      const bool silent = !target_.device.is_cuda() && std::ranges::all_of(input, [](float x) { return x == 0; });
      run_tile(input.data(), output, silent ? 1 : count, workspaces_[worker]);
      for (std::size_t i = 1; silent && i < count; ++i) std::copy_n(output, width, output + i * width);
    });
  }

 private:
  struct Workspace {
    std::array<Buffer<float>, 2> maps;
    Buffer<std::byte> scratch;
  };

  void run_tile(const float* input, float* output, std::size_t windows, const Workspace& workspace) const {
    const auto& layers = network_.layers;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      float* result = i + 1 == layers.size() ? output : workspace.maps[i % 2].data();
      layers[i]->run(input, result, windows, workspace.scratch.data());
      input = result;
    }
  }

  ModelTarget target_;
  Head head_;
  std::size_t tile_;
  Network network_;
  std::vector<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<FrameModel> make_efficientnet_engine(const Checkpoint& checkpoint, const ModelTarget& target) {
  if (!checkpoint.hyperparameters.empty()) {
    fail("efficientnet has no setting '{}'; it has none", checkpoint.hyperparameters.begin()->first);
  }
  if (checkpoint.head == Head::kCurve) fail("efficientnet has 18 or 20 outputs, but the checkpoint's head is 'curve'");
  return std::make_unique<EfficientNetEngine>(checkpoint, target);
}

}  // namespace neume
