#pragma once

#include <cstddef>

#include "kernels/harmonic_layers.h"

namespace neume::cuda {

/// Where the taps of a convolution over rows and bins lie.
struct Taps {
  static constexpr int kMaxRows = 5;

  explicit Taps(const ConvolutionWeights& weights);

  int bins, bin_taps, row_taps;
  int row_offsets[kMaxRows] = {};
};

enum class Activation { kNone, kRelu, kSilu, kSigmoid };

/// A convolution in fp32 with no tensor cores. With one tap, it is a linear layer.
class PlainConvolution {
 public:
  /// `activation` stands in for `weights.relu`.
  PlainConvolution(const ConvolutionWeights& weights, Activation activation, const Device& device);

  /// output = activation(convolution(input * gates)) + residual, all [rows, bins, channels] but for `gates`, which is
  /// [rows, channels]. `gates` and `residual` may be null.
  void run(const float* input, const float* gates, const float* residual, float* output, std::size_t rows) const;

 private:
  Device device_;
  Taps taps_;
  int inputs_, outputs_;
  Activation activation_;
  Buffer<float> weights_, bias_;
};

}  // namespace neume::cuda
