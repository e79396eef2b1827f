// Over channels and rows, each of Winograd's six points is a matrix product. A row's result does not depend on which
// rows are computed with it.
#include "kernels/winograd_cpu.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>

#include "kernels/blocks.h"
#include "kernels/matrix_cpu.h"
#include "kernels/winograd_steps_cpu.h"

namespace neume::cpu {
namespace {

using Index = std::ptrdiff_t;
using winograd::kPoints;

constexpr Index kTileBins = winograd::kTileBins;
/// Output rows in one matrix product. With 104 bins, they fill whole tiles of six or of eight.
constexpr Index kGroupRows = 12;

/// The filters at one point, as [outputs, row offsets, inputs].
std::unique_ptr<Matrix> matrix_at(std::size_t point, const ConvolutionWeights& layer) {
  const auto [first, second, third] = winograd::kTapSixths[point];
  const std::size_t offsets = layer.row_offsets.size();
  std::vector<float> weights;
  weights.reserve(layer.weights.size() / 3);
  for (std::size_t output = 0; output < layer.bias.size(); ++output) {
    for (std::size_t offset = 0; offset < offsets; ++offset) {
      for (int input = 0; input < layer.inputs; ++input) {
        const float* taps = &layer.weights[((output * layer.inputs + input) * offsets + offset) * 3];
        weights.push_back(static_cast<float>((first * taps[0] + second * taps[1] + third * taps[2]) / 6));
      }
    }
  }
  // Each output takes the point 1 exactly once.
  return make_matrix(weights, point == 1 ? layer.bias : std::vector<float>(layer.bias.size()));
}

Index spacing_of(std::span<const int> offsets) { return offsets.size() > 1 ? offsets[1] - offsets[0] : 1; }

/// Rows that lie one spacing apart read the same input rows, so a group of them is computed together.
class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const ConvolutionWeights& layer, const Device& device)
      : device_(device),
        bins_(layer.bins),
        inputs_(layer.inputs),
        outputs_(layer.outputs),
        first_offset_(layer.row_offsets.front()),
        last_offset_(layer.row_offsets.back()),
        spacing_(spacing_of(layer.row_offsets)),
        relu_(layer.relu) {
    for (std::size_t point = 0; point < kPoints; ++point) matrices_[point] = matrix_at(point, layer);
    for (Index i = 0; i < std::ssize(layer.row_offsets); ++i) {
      runs_.push_back(
          {i * tiles() * inputs_, static_cast<std::size_t>(i * inputs_), static_cast<std::size_t>(inputs_)});
    }
  }

  void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const override {
    for_each_block(device_.pool(), rows_of(input), kGroupRows * spacing_,
                   [&](Index first, Index count, int) { run_rows(input, residual, output, first, first + count); });
  }

  void run_inner(std::span<const float> input, std::span<const float> residual,
                 std::span<float> output) const override {
    const Index end = rows_of(input) - std::max<Index>(0, last_offset_);
    for (Index first = std::max<Index>(0, -first_offset_); first < end; first += kGroupRows * spacing_) {
      run_rows(input, residual, output, first, std::min(end, first + kGroupRows * spacing_));
    }
  }

 private:
  Index tiles() const { return bins_ / kTileBins; }
  winograd::RowShape shape_of(std::size_t channels) const { return {static_cast<std::size_t>(bins_), channels}; }
  Index rows_of(std::span<const float> input) const { return std::ssize(input) / (bins_ * inputs_); }

  /// At most one group for each row of a spacing.
  void run_rows(std::span<const float> input, std::span<const float> residual, std::span<float> output, Index first,
                Index end) const {
    const std::size_t evaluated_size = (kGroupRows + runs_.size() - 1) * tiles() * inputs_;
    const std::size_t products_size = kGroupRows * tiles() * outputs_;
    thread_local hwy::AlignedVector<float> space;
    space.resize(std::max(space.size(), kPoints * (evaluated_size + products_size)));
    const Rows<float> evaluated{space.data(), evaluated_size}, products{evaluated[kPoints], products_size};

    for (Index start = first; start < std::min(end, first + spacing_); ++start) {
      const Index count = divide_up(end - start, spacing_);
      winograd::evaluate_rows(input, shape_of(inputs_),
                              {start + first_offset_, spacing_, count + std::ssize(runs_) - 1}, evaluated);
      for (std::size_t point = 0; point < kPoints; ++point) {
        matrices_[point]->multiply({.rows = static_cast<std::size_t>(count * tiles()),
                                    .input = {evaluated[point], static_cast<std::size_t>(inputs_)},
                                    .output = {products[point], static_cast<std::size_t>(outputs_)},
                                    .runs = runs_});
      }
      for (Index i = 0; i < count; ++i) {
        const Index at = (start + i * spacing_) * bins_ * outputs_;
        winograd::interpolate_row({products.data + i * tiles() * outputs_, products.stride}, shape_of(outputs_), relu_,
                                  residual.empty() ? nullptr : &residual[at], &output[at]);
      }
    }
  }

  Device device_;
  Index bins_, inputs_, outputs_, first_offset_, last_offset_, spacing_;
  bool relu_;
  std::array<std::unique_ptr<Matrix>, kPoints> matrices_;
  std::vector<InputRun> runs_;
};

}  // namespace

bool suits_winograd(const ConvolutionWeights& layer) {
  const Index spacing = spacing_of(layer.row_offsets);
  const auto is_uneven = [&](int before, int after) { return after - before != spacing; };
  return layer.bin_taps == 3 && layer.bins % kTileBins == 0 && spacing > 0 &&
         std::ranges::adjacent_find(layer.row_offsets, is_uneven) == layer.row_offsets.end();
}

std::unique_ptr<Convolution> make_winograd_convolution(const ConvolutionWeights& layer, const Device& device) {
  return std::make_unique<WinogradConvolution>(layer, device);
}

}  // namespace neume::cpu
