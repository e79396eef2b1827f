#include <algorithm>
#include <vector>

#include "kernels/plain_convolution_cuda.h"
#include "kernels/warp_cuda.h"

namespace neume::cuda {
namespace {

struct Arguments {
  Taps taps;
  int inputs, outputs;
  Activation activation;
  const float* weights;  ///< [taps, inputs, outputs]
  const float *bias, *input, *gates, *residual;
  float* output;
  std::size_t rows;
};

/// A thread computes one output.
__global__ void convolve(const __grid_constant__ Arguments a) {
  const std::size_t index = grid_thread(), position = index / a.outputs, row = position / a.taps.bins;
  if (row >= a.rows) return;
  const int output = index % a.outputs, bin = position % a.taps.bins;
  float sum = a.bias[output];
  for (int tap = 0; tap < a.taps.row_taps * a.taps.bin_taps; ++tap) {
    const std::size_t from_row = row + a.taps.row_offsets[tap / a.taps.bin_taps];  // Wraps round if negative.
    const int from_bin = bin + tap % a.taps.bin_taps - a.taps.bin_taps / 2;
    if (from_row >= a.rows || from_bin < 0 || from_bin >= a.taps.bins) continue;
    const float* input = a.input + (from_row * a.taps.bins + from_bin) * a.inputs;
    const float* weights = a.weights + tap * a.inputs * a.outputs + output;
    for (int i = 0; i < a.inputs; ++i) {
      const float gate = a.gates != nullptr ? a.gates[from_row * a.inputs + i] : 1;
      sum += input[i] * gate * weights[i * a.outputs];
    }
  }
  if (a.activation == Activation::kRelu) sum = fmaxf(sum, 0);
  if (a.activation == Activation::kSilu) sum = silu(sum);
  if (a.activation == Activation::kSigmoid) sum = sigmoid(sum);
  a.output[index] = a.residual != nullptr ? sum + a.residual[index] : sum;
}

std::vector<float> outputs_last(const ConvolutionWeights& layer) {
  const std::size_t taps = layer.row_offsets.size() * layer.bin_taps;
  std::vector<float> moved(layer.weights.size());
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const std::size_t tap = i % taps, input = i / taps % layer.inputs, output = i / taps / layer.inputs;
    moved[(tap * layer.inputs + input) * layer.outputs + output] = layer.weights[i];
  }
  return moved;
}

}  // namespace

Taps::Taps(const ConvolutionWeights& weights)
    : bins(weights.bins), bin_taps(weights.bin_taps), row_taps(static_cast<int>(weights.row_offsets.size())) {
  if (row_taps > kMaxRows) throw Error("a convolution can read at most 5 rows");
  std::copy(weights.row_offsets.begin(), weights.row_offsets.end(), row_offsets);
}

PlainConvolution::PlainConvolution(const ConvolutionWeights& weights, Activation activation, const Device& device)
    : device_(device),
      taps_(weights),
      inputs_(weights.inputs),
      outputs_(weights.outputs),
      activation_(activation),
      weights_(device, outputs_last(weights)),
      bias_(device, weights.bias) {}

void PlainConvolution::run(const float* input, const float* gates, const float* residual, float* output,
                           std::size_t rows) const {
  launch(device_, convolve, thread_each(rows * taps_.bins * outputs_),
         {taps_, inputs_, outputs_, activation_, weights_.data(), bias_.data(), input, gates, residual, output, rows});
}

}  // namespace neume::cuda
