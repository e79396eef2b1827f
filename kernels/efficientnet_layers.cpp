#include "kernels/efficientnet_layers.h"

#include <string_view>

#include "kernels/efficientnet_layers_cpu.h"
#include "kernels/efficientnet_layers_cuda.h"
#include "kernels/shapes.h"

namespace neume {
namespace {

constexpr int kMapChannelMultiple = 8;
constexpr int kExpandedChannelMultiple = 16;

void check(std::string_view what, const Pointwise& layer, int inputs, int output_multiple) {
  if (layer.inputs != inputs) fail("{} takes {} channels, but is given {}", what, layer.inputs, inputs);
  check_channels(what, layer.outputs, output_multiple);
  check_size(what, layer.weights.size(), static_cast<std::size_t>(layer.outputs) * inputs);
  check_size(what, layer.bias.size(), layer.outputs);
}

void check(std::string_view what, const Spatial& filters) {
  if ((filters.size != 3 && filters.size != 5) || (filters.stride != 1 && filters.stride != 2)) {
    fail("{} has size {} and stride {}; use size 3 or 5, and stride 1 or 2", what, filters.size, filters.stride);
  }
  check_channels(what, filters.channels, kExpandedChannelMultiple);
  check_size(what, filters.weights.size(), static_cast<std::size_t>(filters.channels) * filters.size * filters.size);
  check_size(what, filters.bias.size(), filters.channels);
}

void check(MapShape input) {
  if (input.height < 1 || input.width < 1) fail("a layer's input is {}x{}, and so empty", input.height, input.width);
  check_channels("a layer's input", input.channels, kMapChannelMultiple);
}

}  // namespace

std::size_t preferred_windows([[maybe_unused]] const Device& device) {
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::preferred_windows(device);
  }
  return cpu::kPreferredWindows;
}

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target) {
  check("the stem", filters);
  if constexpr (kCudaBuilt) {
    if (target.device.is_cuda()) return cuda::make_stem(filters, target);
  }
  return cpu::make_stem(filters, target.precision);
}

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target) {
  check(input);
  const bool expands = block.expand.outputs != 0;
  const int channels = expands ? block.expand.outputs : input.channels;
  if (expands) check("the expansion", block.expand, input.channels, kExpandedChannelMultiple);
  check("the depthwise filter", block.depthwise);
  if (block.depthwise.channels != channels || block.excite.outputs != channels) {
    fail("a block of {} channels has {} depthwise filters and {} gates", channels, block.depthwise.channels,
         block.excite.outputs);
  }
  check("the squeeze", block.squeeze, channels, 1);
  check("the excitation", block.excite, block.squeeze.outputs, 1);
  check("the projection", block.project, channels, kMapChannelMultiple);
  if constexpr (kCudaBuilt) {
    if (target.device.is_cuda()) return cuda::make_inverted_residual(block, input, target);
  }
  return cpu::make_inverted_residual(block, input, target.precision);
}

std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target) {
  check(input);
  check("the head", head, input.channels, kExpandedChannelMultiple);
  check("the classifier", classifier, head.outputs, 1);
  if constexpr (kCudaBuilt) {
    if (target.device.is_cuda()) return cuda::make_classifier(head, classifier, input, target);
  }
  return cpu::make_classifier(head, classifier, input, target);
}

}  // namespace neume
