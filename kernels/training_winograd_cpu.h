#pragma once

#include "kernels/training_layers.h"

namespace neume::cpu {

/// Whether the layer is in floats, and has three taps over bins that divide by four, and whole panels of channels.
bool suits_winograd(const SameSizeConvolution& layer);

/// As `run_layer`, with half of the multiplications, on arrays that have been checked.
void run_by_winograd(const SameSizeConvolution& layer, Pass pass, std::size_t clips, const Workers& workers);

}  // namespace neume::cpu
