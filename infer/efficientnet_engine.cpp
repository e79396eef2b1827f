#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/grid.h"
#include "infer/efficientnet_weights.h"
#include "infer/fused_engines.h"
#include "kernels/blocks.h"
#include "kernels/efficientnet_layers.h"
#include "kernels/windows.h"

namespace neume {
namespace {

struct Network {
  std::vector<std::unique_ptr<WindowLayer>> layers;
  std::size_t largest_map_bytes = 0;
};

Network build_network(const EfficientNetWeights& weights, const LayerTarget& target) {
  Network network;
  network.layers.push_back(make_stem(weights.stem, target));
  MapShape map = weights.stem.output({kBins, kWindowFrames, 1});
  network.largest_map_bytes = map_bytes(map, target.max_windows);
  for (const InvertedResidual& block : weights.blocks) {
    network.layers.push_back(make_inverted_residual(block, map, target));
    map = block.depthwise.output(map);
    map.channels = block.project.outputs;
    network.largest_map_bytes = std::max(network.largest_map_bytes, map_bytes(map, target.max_windows));
  }
  network.layers.push_back(make_classifier(weights.head, weights.classifier, map, target));
  return network;
}

/// Each worker takes a tile of windows through all layers, between two maps of its own.
class EfficientNetEngine final : public FrameModel {
 public:
  EfficientNetEngine(const Checkpoint& checkpoint, const ModelTarget& target)
      : target_(target),
        head_(checkpoint.head),
        tile_(std::clamp<std::size_t>(target.max_rows, 1, preferred_windows(target.device))),
        network_(build_network(read_efficientnet(checkpoint), {target.device, precision_of(target), tile_})),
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
