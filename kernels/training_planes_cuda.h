#pragma once

#include "kernels/device.h"
#include "kernels/training_layers.h"

/// Layers that train on a GPU, in fp32, with the passes of kernels/training_layers.h. Maps are planes: [channels,
/// windows, height, width]. A block of threads takes a whole channel, so batch norm needs no kernel of its own and no
/// atomic sum, and on a given card results repeat bit for bit.
namespace neume::cuda {

/// The operands of `layer` are [channels, rows].
void run_layer(const Normalisation& layer, Pass pass, const Device& device);

/// All of an inverted residual block that lies between its two matrix products:
///   x = silu(filter_norm(depthwise(silu(input_norm(input))))); output = x * sigmoid(excite(silu(squeeze(mean of x))))
/// It throws an `Error` for a filter, stride and width that no EfficientNet has on context windows.
struct GatedFilter {
  std::size_t windows = 0, height = 0, width = 0;
  std::size_t size = 0, stride = 0;  ///< Of the square filters, which have `size / 2` zeros of padding.
  std::size_t channels = 0, units = 0;
  Operand input, output;
  Operand filter_weights;  ///< [channels, size, size]
  BatchNorm input_norm, filter_norm;
  Operand squeeze_weights, squeeze_bias;  ///< [units, channels] and [units]
  Operand excite_weights, excite_bias;    ///< [channels, units] and [channels]
  std::span<float> kept;                  ///< Of `kept_size(*this)`.

  std::size_t output_height() const { return (height - 1) / stride + 1; }
  std::size_t output_width() const { return (width - 1) / stride + 1; }
};

std::size_t kept_size(const GatedFilter& layer);

void run_layer(const GatedFilter& layer, Pass pass, const Device& device);

}  // namespace neume::cuda
