// The innermost steps of a matrix product, for each `Arithmetic`.
//
// Inputs and weights are both packed as rows of 32-bit words, kept in floats whatever they hold. An arithmetic has
//   kWordsPerStep, kInputsPerStep   what one step of a dot product takes from a row
//   kTrailerWords                   what follows the steps in a row
//   kMaxVectors                     the width of a panel
//   pack(values, gate, count, row)  which may write on to the end of a vector
//   start, step, finish             on a vector of dot products, between one input row and a vector of weight rows
// In a panel, the words of `weights` are `stride` apart.
#if defined(NEUME_KERNELS_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_ARITHMETIC_INL_H
#undef NEUME_KERNELS_ARITHMETIC_INL_H
#else
#define NEUME_KERNELS_ARITHMETIC_INL_H
#endif

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;

/// The vector of gated values at `index`, with zeros from `count` on.
HWY_INLINE Floats load_gated(const float* values, const float* gate, std::size_t index, std::size_t count) {
  if (index >= count) return hn::Zero(kFloat);
  const Floats loaded = load_up_to(values + index, count - index);
  return gate == nullptr ? loaded : hn::Mul(loaded, load_up_to(gate + index, count - index));
}

/// What the arithmetics that sum in floats share.
struct FloatSums {
  using Sum = Floats;
  static constexpr std::size_t kWordsPerStep = 1, kTrailerWords = 0;
  static constexpr std::size_t kMaxVectors = kHas32Registers ? 3 : 2;

  static HWY_INLINE Sum start(const float*, const float*, Floats bias) { return bias; }
  static HWY_INLINE Floats finish(Sum sum, const float*, const float*, Floats) { return sum; }
};

struct Float32 : FloatSums {
  static constexpr std::size_t kInputsPerStep = 1;

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float* row) {
    for (std::size_t i = 0; i < count; i += kLanes) hn::StoreU(load_gated(values, gate, i, count), kFloat, row + i);
  }

  static HWY_INLINE Sum step(Sum sum, const float* input, const float* weights, std::size_t) {
    return hn::MulAdd(hn::Set(kFloat, *input), hn::Load(kFloat, weights), sum);
  }
};

struct Bfloat16 : FloatSums {
  static constexpr std::size_t kInputsPerStep = 2;
  static constexpr hn::Repartition<hwy::bfloat16_t, FloatTag> kHalves{};

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float* row) {
    for (std::size_t i = 0; i < count; i += 2 * kLanes) {
      const auto halves = hn::OrderedDemote2To(kHalves, load_gated(values, gate, i, count),
                                               load_gated(values, gate, i + kLanes, count));
      hn::StoreU(hn::BitCast(kFloat, halves), kFloat, row + i / 2);
    }
  }

  static HWY_INLINE Sum step(Sum sum, const float* input, const float* weights, std::size_t) {
    const auto inputs = hn::BitCast(kHalves, hn::Set(kFloat, *input));
    const auto pairs = hn::BitCast(kHalves, hn::Load(kFloat, weights));
    if constexpr (HWY_NATIVE_DOT_BF16) {
      Floats untouched = hn::Zero(kFloat);  // The native instructions add both products of a pair to the first sum.
      return hn::ReorderWidenMulAccumulate(kFloat, inputs, pairs, sum, untouched);
    }
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kFloat, inputs, pairs));
  }
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
