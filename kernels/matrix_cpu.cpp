#include "kernels/matrix_cpu.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matrix_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/arithmetic_int16-inl.h"
#include "kernels/matrix_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {
namespace {

/// Smaller matrices stay in the cache from one call to the next.
constexpr std::size_t kPrefetchedFloats = 16384;

template <class Math>
class PanelMatrix final : public Matrix {
 public:
  PanelMatrix(std::span<const float> weights, std::span<const float> bias)
      : inputs_(weights.size() / bias.size()),
        outputs_(bias.size()),
        steps_(divide_up(inputs_, Math::kInputsPerStep)),
        words_(steps_ * Math::kWordsPerStep + Math::kTrailerWords),
        bias_(round_up(outputs_, kLanes)),
        weights_(words_ * bias_.size()) {
    std::ranges::copy(bias, bias_.begin());
    std::vector<float> row(packed_size());
    for (std::size_t output = 0; output < outputs_; ++output) {
      pack_rows({&weights[output * inputs_], inputs_}, 1, nullptr, row.data());
      const std::size_t first = output / kWidth * kWidth;
      const std::size_t width = std::min(kWidth, bias_.size() - first);
      float* column = weights_.data() + first * words_ + (output - first);
      for (std::size_t word = 0; word < words_; ++word) column[word * width] = row[word];
    }
  }

  std::size_t panel_width() const override { return kWidth; }

  std::size_t packed_size() const override { return round_up(words_, kLanes); }

  Rows<const float> pack(Rows<const float> input, std::size_t rows, const float* gate, float* space) const override {
    if (std::is_same_v<Math, Float32> && gate == nullptr) return input;
    pack_rows(input, rows, gate, space);
    return {space, packed_size()};
  }

  void multiply_panel(const Product& product, std::size_t panel) const override {
    const std::size_t first = panel * kWidth;
    const InputRun whole{0, 0, steps_};
    const std::size_t next = std::min((first + kWidth) * words_, weights_.size());
    const std::size_t upcoming =
        weights_.size() < kPrefetchedFloats ? 0 : std::min(kWidth * words_, weights_.size() - next);
    multiply_tiles<Math>(product, {.weights = weights_.data() + first * words_,
                                   .bias = bias_.data() + first,
                                   .outputs = std::min(kWidth, outputs_ - first),
                                   .steps = steps_,
                                   .runs = product.runs.value_or(std::span(&whole, 1)),
                                   .upcoming = {weights_.data() + next, upcoming}});
  }

  void multiply(const Product& product) const override {
    Product part = product;
    for (std::size_t first = 0; first < outputs_; first += kWidth) {
      part.output.data = product.output.data + first;
      if (product.residual != nullptr) part.residual = product.residual + first;
      multiply_panel(part, first / kWidth);
    }
  }

 private:
  static constexpr std::size_t kWidth = Math::kMaxVectors * kLanes;

  /// A row's unit takes a while to arrive, so it is started one row early.
  HWY_NOINLINE HWY_FLATTEN void pack_rows(Rows<const float> input, std::size_t rows, const float* gate,
                                          float* space) const {
    const Rows<float> packed{space, packed_size()};
    float next = 0;
    for (std::size_t row = 0; row <= rows; ++row) {
      const float unit = next;
      if (row < rows) next = Math::unit(input[row], gate, inputs_);
      if (row > 0) Math::pack(input[row - 1], gate, inputs_, unit, packed[row - 1]);
    }
  }

  std::size_t inputs_, outputs_, steps_, words_;
  hwy::AlignedVector<float> bias_, weights_;
};

}  // namespace

Arithmetic fastest_arithmetic(std::size_t inputs, std::size_t outputs) {
  if (HWY_NATIVE_DOT_BF16) return Arithmetic::kBfloat16;
  // Smaller products do not repay the packing. NEON has no instruction that multiplies and adds pairs of integers.
  return HWY_ARCH_X86 && inputs >= 32 && outputs >= 24 ? Arithmetic::kInt16 : Arithmetic::kFloat32;
}

std::unique_ptr<Matrix> make_matrix(std::span<const float> weights, std::span<const float> bias,
                                    Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kBfloat16) return std::make_unique<PanelMatrix<Bfloat16>>(weights, bias);
  if (arithmetic == Arithmetic::kInt16) return std::make_unique<PanelMatrix<Int16>>(weights, bias);
  return std::make_unique<PanelMatrix<Float32>>(weights, bias);
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(fastest_arithmetic);
HWY_EXPORT(make_matrix);

Arithmetic fastest_arithmetic(std::size_t inputs, std::size_t outputs) {
  return HWY_DYNAMIC_DISPATCH(fastest_arithmetic)(inputs, outputs);
}

std::unique_ptr<Matrix> make_matrix(std::span<const float> weights, std::span<const float> bias,
                                    Arithmetic arithmetic) {
  return HWY_DYNAMIC_DISPATCH(make_matrix)(weights, bias, arithmetic);
}

}  // namespace neume::cpu
#endif
