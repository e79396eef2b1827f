// `Arithmetic::kInt16`, in the terms of arithmetic-inl.h.
#if defined(NEUME_KERNELS_ARITHMETIC_INT16_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#undef NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#else
#define NEUME_KERNELS_ARITHMETIC_INT16_INL_H
#endif

#include <algorithm>
#include <bit>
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
  using Halves = hn::Vec<decltype(kHalves)>;
  using Sum = hn::Vec<decltype(kInt)>;

  static constexpr std::size_t kWordsPerStep = 2, kInputsPerStep = 4, kTrailerWords = 2;
  static constexpr std::size_t kMaxVectors = kHas32Registers ? 3 : 5, kMaxSums = kHas32Registers ? 18 : 10;
  static constexpr float kLength = 16380;

  static HWY_INLINE float unit(const float* values, const float* gate, std::size_t count) {
    Floats even = hn::Zero(kFloat);
    Floats odd = hn::Zero(kFloat);
    for_each_gated(values, gate, count, [&](std::size_t, Floats low, Floats high) HWY_ATTR {
      even = hn::MulAdd(low, low, even);
      odd = hn::MulAdd(high, high, odd);
    });
    // The floor keeps a row of zeros finite.
    return std::max(hn::GetLane(hn::Sqrt(hn::SumOfLanes(kFloat, hn::Add(even, odd)))) * (1 / kLength), 1e-18F);
  }

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float unit, float* row) {
    const Floats scale = hn::Set(kFloat, 1 / unit);
    Sum products = hn::Zero(kInt);
    for_each_gated(values, gate, count, [&](std::size_t i, Floats low, Floats high) HWY_ATTR {
      // Any order serves, as weights are packed alike, but a last part must come before its padding.
      const auto halves = i + 2 * kLanes <= count
                              ? hn::InterleaveEven(kHalves, rounded(low, scale), rounded(high, scale))
                              : hn::ConcatEven(kHalves, rounded(high, scale), rounded(low, scale));
      const auto swapped = hn::BitCast(kHalves, hn::Reverse2(kInt, hn::BitCast(kInt, halves)));
      products = hn::Add(products, hn::WidenMulPairwiseAdd(kInt, halves, swapped));
      hn::StoreU(hn::BitCast(kFloat, halves), kFloat, row + i / 2);
    });
    float* trailer = row + (count + kInputsPerStep - 1) / kInputsPerStep * kWordsPerStep;
    trailer[0] = std::bit_cast<float>(-hn::ReduceSum(kInt, products) / 2);  // Each was counted from both sides.
    trailer[1] = unit;
  }

  static HWY_INLINE Sum start(const float* input_trailer, const float* weights_trailer, Floats) {
    return hn::Add(hn::BitCast(kInt, hn::Set(kFloat, *input_trailer)),
                   hn::BitCast(kInt, hn::Load(kFloat, weights_trailer)));
  }

  /// The order of these instructions is worth a third of the speed. Weights are read again for each row, since keeping
  /// them would spill the sums, and each stage of a product runs some products behind the stage before.
  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void step(Sum (&sums)[kRows][kVectors], const float* const* inputs, std::ptrdiff_t word,
                              const float* weights) {
    constexpr std::size_t kCount = kRows * kVectors;
    constexpr std::size_t kLag = 3;
    Floats first = hn::Zero(kFloat);
    Floats second = first;
    Halves left = hn::Zero(kHalves);
    Halves right = left;
    Sum products[kCount];
    HWY_UNROLL(32)
    for (std::size_t i = 0; i < kCount + kLag; ++i) {
      const std::size_t v = i % kVectors;
      if (i >= 1 && i <= kCount) products[i - 1] = in_order(hn::WidenMulPairwiseAdd(kInt, left, right));
      if (i < kCount && v == 0) {
        hwy::PreventElision(weights);
        first = hn::Set(kFloat, inputs[i / kVectors][word]);
        second = hn::Set(kFloat, inputs[i / kVectors][word + 1]);
      }
      if (i < kCount) left = in_order(add_halves(first, weights + (kVectors + v) * kLanes));
      if (i >= kLag) {
        Sum& sum = sums[(i - kLag) / kVectors][(i - kLag) % kVectors];
        sum = in_order(hn::Add(sum, products[i - kLag]));
      }
      if (i < kCount) right = in_order(add_halves(second, weights + v * kLanes));
    }
  }

  /// `weights_end` is the last word of the weights' trailer.
  static HWY_INLINE Floats finish(Sum sum, const float* input_trailer, const float* weights_end, Floats bias) {
    const Floats unit = hn::Mul(hn::Set(kFloat, input_trailer[1]), hn::Load(kFloat, weights_end));
    return hn::MulAdd(hn::ConvertTo(kFloat, sum), unit, bias);
  }

 private:
  /// Stops the compiler from moving the computation of `value` past that of another.
  template <class Vector>
  static HWY_INLINE Vector in_order(Vector value) {
#if HWY_ARCH_X86 && HWY_COMPILER_GCC && HWY_TARGET <= HWY_SSE2
    asm volatile("" : : "v"(value.raw));
#endif
    return value;
  }

  /// Adding this constant leaves the nearest integer in a float's lower half.
  static HWY_INLINE Halves rounded(Floats values, Floats scale) {
    static_assert(HWY_IS_LITTLE_ENDIAN);
    return hn::BitCast(kHalves, hn::MulAdd(values, scale, hn::Set(kFloat, 0x1.8p23F)));
  }

  static HWY_INLINE Halves add_halves(Floats input, const float* weights) {
    return hn::Add(hn::BitCast(kHalves, input), hn::BitCast(kHalves, hn::Load(kFloat, weights)));
  }
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
