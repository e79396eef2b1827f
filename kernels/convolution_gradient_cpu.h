#pragma once

#include <span>

#include "kernels/harmonic_layers.h"

namespace neume::cpu {

/// The gradient of the weights of `layer`, of which only the shape is read, on the calling thread. From `input`
/// [rows, bins, inputs] and `output_gradient` [rows, bins, outputs], adds to `gradient` [row_offsets, bin_taps, inputs,
/// outputs]. A GPU leaves this to cuDNN.
void add_weight_gradient(const ConvolutionWeights& layer, std::span<const float> input,
                         std::span<const float> output_gradient, std::span<float> gradient);

}  // namespace neume::cpu
