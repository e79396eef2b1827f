#pragma once

#include <vector>

#include "models/torch.h"

namespace neume {

/// The convolution of kernels/harmonic_layers.h, without bias or ReLU, as an op that trains on the CPU: LibTorch finds
/// the gradient of such narrow, dilated filters by unfolding the input, at half the speed. `weights` is [outputs,
/// inputs, row_offsets, bin_taps].
torch::Tensor dense_convolution(const torch::Tensor& input_BTFC, const torch::Tensor& weights,
                                const std::vector<int>& row_offsets);

}  // namespace neume
