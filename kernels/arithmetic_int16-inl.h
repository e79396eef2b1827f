// `Arithmetic::kInt16`, in the terms of arithmetic-inl.h.
#if defined(NEUME_KERNELS_ARITHMETIC_INT16_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#undef NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#else
#define NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#endif

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// Winograd's inner product trades half of the multiplications for additions, which more of a core's pipes can do:
///
///   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
///
/// Each of x0, x1, w0 and w1 is a word of two integers. A row's trailer holds the sum of its own products, negated, and
/// the size of its unit. Rows have a Euclidean length of `kLength`, so no 16-bit sum and no dot product can overflow.
struct Int16 {
  static constexpr hn::RebindToSigned<FloatTag> kInt{};
  static constexpr hn::Repartition<std::int16_t, FloatTag> kHalves{};
  using Sum = hn::Vec<decltype(kInt)>;

  static constexpr std::size_t kWordsPerStep = 2, kInputsPerStep = 4, kTrailerWords = 2;
  static constexpr std::size_t kMaxVectors = kHas32Registers ? 3 : 4;
  static constexpr float kLength = 16380;

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float* row) {
    const float unit = std::max(length(values, gate, count) / kLength, 1e-18F);
    const Floats scale = hn::Set(kFloat, 1 / unit);
    Sum products = hn::Zero(kInt);
    for (std::size_t i = 0; i < count; i += 2 * kLanes) {
      const Sum low = hn::NearestInt(hn::Mul(load_gated(values, gate, i, count), scale));
      const Sum high = hn::NearestInt(hn::Mul(load_gated(values, gate, i + kLanes, count), scale));
      const auto halves = hn::OrderedDemote2To(kHalves, low, high);
      const auto swapped = hn::BitCast(kHalves, hn::Reverse2(kInt, hn::BitCast(kInt, halves)));
      products = hn::Add(products, hn::WidenMulPairwiseAdd(kInt, halves, swapped));
      hn::StoreU(hn::BitCast(kFloat, halves), kFloat, row + i / 2);
    }
    float* trailer = row + (count + kInputsPerStep - 1) / kInputsPerStep * kWordsPerStep;
    trailer[0] = std::bit_cast<float>(-hn::ReduceSum(kInt, products) / 2);  // Each was counted from both sides.
    trailer[1] = unit;
  }

  static HWY_INLINE Sum start(const float* input_trailer, const float* weights_trailer, Floats) {
    return hn::Add(hn::BitCast(kInt, hn::Set(kFloat, *input_trailer)),
                   hn::BitCast(kInt, hn::Load(kFloat, weights_trailer)));
  }

  static HWY_INLINE Sum step(Sum sum, const float* input, const float* weights, std::size_t stride) {
    const auto left = add_halves(input[0], weights + stride);
    const auto right = add_halves(input[1], weights);
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kInt, left, right));
  }

  /// `weights_end` is the last word of the weights' trailer.
  static HWY_INLINE Floats finish(Sum sum, const float* input_trailer, const float* weights_end, Floats bias) {
    const Floats unit = hn::Mul(hn::Set(kFloat, input_trailer[1]), hn::Load(kFloat, weights_end));
    return hn::MulAdd(hn::ConvertTo(kFloat, sum), unit, bias);
  }

 private:
  static HWY_INLINE hn::Vec<decltype(kHalves)> add_halves(float input, const float* weights) {
    return hn::Add(hn::BitCast(kHalves, hn::Set(kFloat, input)), hn::BitCast(kHalves, hn::Load(kFloat, weights)));
  }

  static HWY_INLINE float length(const float* values, const float* gate, std::size_t count) {
    Floats even = hn::Zero(kFloat);
    Floats odd = hn::Zero(kFloat);
    for (std::size_t i = 0; i < count; i += 2 * kLanes) {
      const Floats first = load_gated(values, gate, i, count);
      const Floats second = load_gated(values, gate, i + kLanes, count);
      even = hn::MulAdd(first, first, even);
      odd = hn::MulAdd(second, second, odd);
    }
    return std::sqrt(hn::ReduceSum(kFloat, hn::Add(even, odd)));
  }
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
