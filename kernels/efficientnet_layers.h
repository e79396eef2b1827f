#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device.h"

/// The fused layers of an EfficientNet over context windows. Batch norm is already folded into the weights.
namespace neume {

/// A map for each window: [height, width, channels]. Height runs over CQT bins and width over frames.
struct MapShape {
  int height = 0, width = 0, channels = 0;

  std::size_t size() const { return static_cast<std::size_t>(height) * width * channels; }
};

/// A 1x1 convolution or a linear layer.
struct Pointwise {
  int inputs = 0, outputs = 0;
  std::vector<float> weights;  ///< [outputs, inputs]
  std::vector<float> bias;     ///< [outputs]
};

/// One square filter for each output channel, with `size / 2` zeros of padding on every side.
struct Spatial {
  int channels = 0, size = 0, stride = 0;
  std::vector<float> weights;  ///< [channels, height, width]
  std::vector<float> bias;     ///< [channels]

  MapShape output(MapShape input) const {
    return {(input.height - 1) / stride + 1, (input.width - 1) / stride + 1, channels};
  }
};

/// x = silu(depthwise(silu(expand(input)))); x *= sigmoid(excite(silu(squeeze(mean of x)))); output = project(x), plus
/// the input when they have one shape.
struct InvertedResidual {
  Pointwise expand;  ///< With no outputs, the block has no expansion.
  Spatial depthwise;
  Pointwise squeeze, excite, project;
};

/// What a layer is built for.
struct LayerTarget {
  Device device;
  Precision precision = Precision::kFloat32;
  std::size_t max_windows = 0;  ///< In one call.
};

/// The number of windows that `device` best takes through all layers together.
std::size_t preferred_windows(const Device& device);

/// A layer may read this far past the end of a map.
inline constexpr std::size_t kSpareMapBytes = 4096;

/// The room that the maps of `windows` windows need between layers. A GPU pads windows and channels to whole 16s.
inline std::size_t map_bytes(MapShape shape, std::size_t windows) {
  shape.channels = (shape.channels + 15) / 16 * 16;
  return shape.size() * ((windows + 15) / 16 * 16) * sizeof(float) + kSpareMapBytes;
}

/// A layer with its weights packed for one device. Maps between layers are in a format that belongs to the device and
/// precision, and take at most `map_bytes`. A call runs on its own thread, and calls with different workspaces
/// may run at once.
class WindowLayer {
 public:
  virtual ~WindowLayer() = default;
  virtual std::size_t workspace_bytes() const = 0;
  virtual void run(const void* input, void* output, std::size_t windows, void* workspace) const = 0;
};

/// silu(filters(window)), read straight from float CQT frames: window `i` is input rows `i` to `i + kWindowFrames - 1`.
std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target);

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target);

/// classifier(mean of silu(head(input))), as floats [windows, classifier.outputs].
std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target);

}  // namespace neume
