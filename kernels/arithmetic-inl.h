// The innermost steps of a matrix product, for each `Arithmetic`.
//
// Inputs and weights are both packed as rows of 32-bit words, kept in floats whatever they hold. An arithmetic has
//   kWordsPerStep, kInputsPerStep  what one step of a dot product takes from a row
//   kTrailerWords                  what follows the steps in a row
//   kMaxVectors, kMaxSums          the width of a panel, and the vectors of sums in a tile
//   unit, pack                     for a row; `pack` may write on to the end of a vector
//   start, finish                  for a vector of dot products, between one input row and a vector of weight rows
//   step                           for a whole tile, from one word of each input row on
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

/// Calls `body(index, low, high)` with each two vectors of the gated values, padded with zeros.
template <typename Body>
HWY_INLINE void for_each_gated(const float* values, const float* gate, std::size_t count, const Body& body) {
  const std::size_t whole = count / (2 * kLanes) * (2 * kLanes);
  if (gate == nullptr) {
    for (std::size_t i = 0; i < whole; i += 2 * kLanes) {
      body(i, hn::LoadU(kFloat, values + i), hn::LoadU(kFloat, values + i + kLanes));
    }
  } else {
    for (std::size_t i = 0; i < whole; i += 2 * kLanes) {
      body(i, hn::Mul(hn::LoadU(kFloat, values + i), hn::LoadU(kFloat, gate + i)),
           hn::Mul(hn::LoadU(kFloat, values + i + kLanes), hn::LoadU(kFloat, gate + i + kLanes)));
    }
  }
  const auto load_part = [&](std::size_t i) HWY_ATTR {
    if (i >= count) return hn::Zero(kFloat);
    const Floats loaded = load_up_to(values + i, count - i);
    return gate == nullptr ? loaded : hn::Mul(loaded, load_up_to(gate + i, count - i));
  };
  if (whole < count) body(whole, load_part(whole), load_part(whole + kLanes));
}

/// What the arithmetics that sum in floats share.
template <class Math>
struct FloatSums {
  using Sum = Floats;
  static constexpr std::size_t kWordsPerStep = 1, kTrailerWords = 0;
  static constexpr std::size_t kMaxVectors = kHas32Registers ? 3 : 2, kMaxSums = kHas32Registers ? 24 : 12;

  static HWY_INLINE float unit(const float*, const float*, std::size_t) { return 1; }
  static HWY_INLINE Sum start(const float*, const float*, Floats bias) { return bias; }
  static HWY_INLINE Floats finish(Sum sum, const float*, const float*, Floats) { return sum; }

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void step(Sum (&sums)[kRows][kVectors], const float* const* inputs, std::ptrdiff_t word,
                              const float* weights) {
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) {
      NEUME_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] =
            Math::multiply_add(hn::Set(kFloat, inputs[r][word]), hn::Load(kFloat, weights + v * kLanes), sums[r][v]);
      }
    }
  }

 private:
  friend Math;
  FloatSums() = default;
};

struct Float32 : FloatSums<Float32> {
  static constexpr std::size_t kInputsPerStep = 1;

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float, float* row) {
    for_each_gated(values, gate, count, [&](std::size_t i, Floats low, Floats high) HWY_ATTR {
      hn::StoreU(low, kFloat, row + i);
      if (i + kLanes < count) hn::StoreU(high, kFloat, row + i + kLanes);
    });
  }

  template <class Vector>
  static HWY_INLINE Vector multiply_add(Vector input, Vector weights, Vector sum) {
    return hn::MulAdd(input, weights, sum);
  }
};

struct Bfloat16 : FloatSums<Bfloat16> {
  static constexpr std::size_t kInputsPerStep = 2;
  static constexpr hn::Repartition<hwy::bfloat16_t, FloatTag> kHalves{};

  static HWY_INLINE void pack(const float* values, const float* gate, std::size_t count, float, float* row) {
    for_each_gated(values, gate, count, [&](std::size_t i, Floats low, Floats high) HWY_ATTR {
      hn::StoreU(hn::BitCast(kFloat, hn::OrderedDemote2To(kHalves, low, high)), kFloat, row + i / 2);
    });
  }

  template <class Vector>
  static HWY_INLINE Vector multiply_add(Vector input, Vector weights, Vector sum) {
    constexpr hn::DFromV<Vector> kTag;
    constexpr hn::Repartition<hwy::bfloat16_t, decltype(kTag)> kPairs;
    const auto inputs = hn::BitCast(kPairs, input);
    const auto pairs = hn::BitCast(kPairs, weights);
    if constexpr (HWY_NATIVE_DOT_BF16) {
      Vector untouched = hn::Zero(kTag);  // The native instructions add both products of a pair to the first sum.
      return hn::ReorderWidenMulAccumulate(kTag, inputs, pairs, sum, untouched);
    }
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kTag, inputs, pairs));
  }
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
