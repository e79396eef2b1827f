// Four outputs of a three-tap filter read six inputs. Taken as polynomials and evaluated at 0, 1, -1, 2, -2 and
// infinity, inputs and filter need six products in place of twelve (Lavin and Gray, 2016). Over channels and rows, each
// of the six is a matrix product. A row's result does not depend on which rows are computed with it.
#include "kernels/winograd_cpu.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>

#include "kernels/blocks.h"
#include "kernels/matrix_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// From one `row` [bins, channels] to six `points`, each [bins / 4, channels].
void evaluate_row(const float* row, std::size_t bins, std::size_t channels, Rows<float> points) {
  const Floats two = hn::Set(kFloat, 2), four = hn::Set(kFloat, 4), five = hn::Set(kFloat, 5);
  for (std::size_t bin = 0; bin < bins; bin += 4) {
    for (std::size_t i = 0; i < channels; i += kLanes) {
      const float* in = row + bin * channels + i;
      const Floats d0 = bin > 0 ? hn::LoadU(kFloat, in - channels) : hn::Zero(kFloat);
      const Floats d1 = hn::LoadU(kFloat, in), d2 = hn::LoadU(kFloat, in + channels);
      const Floats d3 = hn::LoadU(kFloat, in + 2 * channels), d4 = hn::LoadU(kFloat, in + 3 * channels);
      const Floats d5 = bin + 4 < bins ? hn::LoadU(kFloat, in + 4 * channels) : hn::Zero(kFloat);
      const Floats even1 = hn::NegMulAdd(four, d2, d4), odd1 = hn::NegMulAdd(four, d1, d3);
      const Floats even2 = hn::Sub(d4, d2), odd2 = hn::Sub(d3, d1);
      const std::size_t at = bin / 4 * channels + i;
      hn::Store(hn::MulAdd(four, d0, hn::NegMulAdd(five, d2, d4)), kFloat, points[0] + at);
      hn::Store(hn::Add(even1, odd1), kFloat, points[1] + at);
      hn::Store(hn::Sub(even1, odd1), kFloat, points[2] + at);
      hn::Store(hn::MulAdd(two, odd2, even2), kFloat, points[3] + at);
      hn::Store(hn::NegMulAdd(two, odd2, even2), kFloat, points[4] + at);
      hn::Store(hn::MulAdd(four, d1, hn::NegMulAdd(five, d3, d5)), kFloat, points[5] + at);
    }
  }
}

/// From six `points` of products back to one `row`, then ReLU if asked for, then plus any `residual`.
void interpolate_row(Rows<const float> points, std::size_t bins, std::size_t channels, bool relu, const float* residual,
                     float* row) {
  const Floats two = hn::Set(kFloat, 2), four = hn::Set(kFloat, 4), eight = hn::Set(kFloat, 8);
  for (std::size_t bin = 0; bin < bins; bin += 4) {
    for (std::size_t i = 0; i < channels; i += kLanes) {
      const auto point = [&](std::size_t p) HWY_ATTR { return hn::Load(kFloat, points[p] + bin / 4 * channels + i); };
      const auto store = [&](std::size_t step, Floats values) HWY_ATTR {
        const std::size_t at = (bin + step) * channels + i;
        if (relu) values = hn::Max(values, hn::Zero(kFloat));
        if (residual != nullptr) values = hn::Add(values, hn::LoadU(kFloat, residual + at));
        hn::StoreU(values, kFloat, row + at);
      };
      const Floats even1 = hn::Add(point(1), point(2)), odd1 = hn::Sub(point(1), point(2));
      const Floats even2 = hn::Add(point(3), point(4)), odd2 = hn::Sub(point(3), point(4));
      store(0, hn::Add(hn::Add(point(0), even1), even2));
      store(1, hn::MulAdd(two, odd2, odd1));
      store(2, hn::MulAdd(four, even2, even1));
      store(3, hn::Add(hn::MulAdd(eight, odd2, odd1), point(5)));
    }
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {
namespace {

HWY_EXPORT(evaluate_row);
HWY_EXPORT(interpolate_row);

using Index = std::ptrdiff_t;

constexpr std::size_t kPoints = 6;
constexpr Index kTileBins = 4;
/// Output rows in one matrix product. With 104 bins, they fill whole tiles of six or of eight.
constexpr Index kGroupRows = 12;

/// The filters at one point, as [outputs, row offsets, inputs].
std::unique_ptr<Matrix> matrix_at(std::size_t point, const ConvolutionWeights& layer) {
  constexpr std::array<std::array<double, 3>, kPoints> kSixths{
      {{1.5, 0, 0}, {-1, -1, -1}, {-1, 1, -1}, {0.25, 0.5, 1}, {0.25, -0.5, 1}, {0, 0, 6}}};
  const auto [first, second, third] = kSixths[point];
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
      evaluate(input, start + first_offset_, count + std::ssize(runs_) - 1, evaluated);
      for (std::size_t point = 0; point < kPoints; ++point) {
        matrices_[point]->multiply({.rows = static_cast<std::size_t>(count * tiles()),
                                    .input = {evaluated[point], static_cast<std::size_t>(inputs_)},
                                    .output = {products[point], static_cast<std::size_t>(outputs_)},
                                    .runs = runs_});
      }
      for (Index i = 0; i < count; ++i) {
        const Index at = (start + i * spacing_) * bins_ * outputs_;
        HWY_DYNAMIC_DISPATCH(interpolate_row)({products.data + i * tiles() * outputs_, products.stride}, bins_,
                                              outputs_, relu_, residual.empty() ? nullptr : &residual[at], &output[at]);
      }
    }
  }

  void evaluate(std::span<const float> input, Index row, Index count, Rows<float> points) const {
    const Index rows = rows_of(input), size = tiles() * inputs_;
    for (Index i = 0; i < count; ++i, row += spacing_, points.data += size) {
      if (row >= 0 && row < rows) {
        HWY_DYNAMIC_DISPATCH(evaluate_row)(&input[row * bins_ * inputs_], bins_, inputs_, points);
      } else {
        for (std::size_t point = 0; point < kPoints; ++point) std::fill_n(points[point], size, 0.0F);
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
#endif
