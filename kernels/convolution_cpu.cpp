#include <algorithm>
#include <vector>

#include "kernels/blocks.h"
#include "kernels/harmonic_layers_cpu.h"
#include "kernels/matrix_cpu.h"
#include "kernels/winograd_cpu.h"

namespace neume::cpu {
namespace {

using Index = std::ptrdiff_t;

/// From [outputs, inputs, taps] to [outputs, taps, inputs].
std::vector<float> inputs_last(const ConvolutionWeights& layer) {
  const std::size_t taps = layer.row_offsets.size() * layer.bin_taps;
  std::vector<float> weights;
  weights.reserve(layer.weights.size());
  for (std::size_t output = 0; output < layer.bias.size(); ++output) {
    const float* filter = &layer.weights[output * layer.inputs * taps];
    for (std::size_t tap = 0; tap < taps; ++tap) {
      for (int input = 0; input < layer.inputs; ++input) weights.push_back(filter[input * taps + tap]);
    }
  }
  return weights;
}

/// A matrix product that reads the input where it lies: the bins under one row of taps are one run of values. Taps that
/// fall outside the input are left out of the runs, so nothing is padded or copied.
class CpuConvolution final : public Convolution {
 public:
  CpuConvolution(const ConvolutionWeights& layer, const Device& device)
      : device_(device),
        bins_(layer.bins),
        inputs_(layer.inputs),
        outputs_(layer.outputs),
        radius_(layer.bin_taps / 2),
        row_offsets_(layer.row_offsets),
        relu_(layer.relu),
        matrix_(make_matrix(inputs_last(layer), layer.bias)) {}

  void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const override {
    const Arrays arrays = arrays_of(input, residual, output);
    for_each_block(device_.pool(), arrays.rows, bins_ == 1 ? 96 : 24, [&](Index first, Index count, int) {
      for (const Index end = first + count; first < end;) {
        const Index next = std::min(end, next_border(first, arrays.rows));
        run_rows(arrays, first, next - first);
        first = next;
      }
    });
  }

  void run_inner(std::span<const float> input, std::span<const float> residual,
                 std::span<float> output) const override {
    const Arrays arrays = arrays_of(input, residual, output);
    const Index first = std::max(0, -std::ranges::min(row_offsets_));
    const Index end = arrays.rows - std::max(0, std::ranges::max(row_offsets_));
    if (first < end) run_rows(arrays, first, end - first);
  }

 private:
  struct Arrays {
    const float* input;
    const float* residual;
    float* output;
    Index rows;
  };

  Arrays arrays_of(std::span<const float> input, std::span<const float> residual, std::span<float> output) const {
    return {input.data(), residual.empty() ? nullptr : residual.data(), output.data(),
            static_cast<Index>(input.size()) / (bins_ * inputs_)};
  }

  /// The first row after `row` at which a row offset enters or leaves the input.
  Index next_border(Index row, Index rows) const {
    Index next = rows;
    for (const Index offset : row_offsets_) {
      for (const Index border : {-offset, rows - offset}) {
        if (border > row) next = std::min(next, border);
      }
    }
    return next;
  }

  /// The taps of an output at `row` and `bin` that fall inside the input.
  std::vector<InputRun> runs_at(Index row, Index rows, Index bin) const {
    const Index below = std::min(radius_, bin);
    const Index above = std::min(radius_, bins_ - 1 - bin);
    std::vector<InputRun> runs;
    Index centre_tap = radius_;
    for (const Index offset : row_offsets_) {
      if (row + offset >= 0 && row + offset < rows) {
        runs.push_back({(offset * bins_ - below) * inputs_, static_cast<std::size_t>((centre_tap - below) * inputs_),
                        static_cast<std::size_t>((below + 1 + above) * inputs_)});
      }
      centre_tap += 2 * radius_ + 1;
    }
    return runs;
  }

  /// For rows with no border between them. Inner bins go along each row, and the bins at either edge down the rows.
  void run_rows(const Arrays& arrays, Index first, Index count) const {
    const Index inner_bins = bins_ == 1 ? 0 : bins_ - 2 * radius_;
    if (inner_bins > 0) {
      const auto runs = runs_at(first, arrays.rows, radius_);
      for (Index row = first; row < first + count; ++row) multiply(arrays, row * bins_ + radius_, inner_bins, 1, runs);
    }
    for (Index bin = 0; bin < bins_; ++bin) {
      if (bin >= radius_ && bin < radius_ + inner_bins) continue;
      multiply(arrays, first * bins_ + bin, count, bins_, runs_at(first, arrays.rows, bin));
    }
  }

  /// Computes `count` outputs, `step` apart from `position` on. Positions count bins, row after row.
  void multiply(const Arrays& arrays, Index position, std::size_t count, std::size_t step,
                std::span<const InputRun> runs) const {
    matrix_->multiply({.rows = count,
                       .input = {arrays.input + position * inputs_, step * inputs_},
                       .output = {arrays.output + position * outputs_, step * outputs_},
                       .residual = arrays.residual == nullptr ? nullptr : arrays.residual + position * outputs_,
                       .relu = relu_,
                       .runs = runs});
  }

  Device device_;
  Index bins_, inputs_, outputs_, radius_;
  std::vector<int> row_offsets_;
  bool relu_;
  std::unique_ptr<Matrix> matrix_;
};

}  // namespace

std::unique_ptr<Convolution> make_convolution(const ConvolutionWeights& weights, const Device& device) {
  if (suits_winograd(weights)) return make_winograd_convolution(weights, device);
  return std::make_unique<CpuConvolution>(weights, device);
}

}  // namespace neume::cpu
