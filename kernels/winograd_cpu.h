#pragma once

#include "kernels/harmonic_layers.h"

namespace neume::cpu {

/// Whether the layer has three taps over bins, bins that divide by four, and evenly spaced rows.
bool suits_winograd(const ConvolutionWeights& layer);

/// The layer by Winograd's F(4, 3) over bins, which takes half of the multiplications.
std::unique_ptr<Convolution> make_winograd_convolution(const ConvolutionWeights& layer, const Device& device);

}  // namespace neume::cpu
