// Sigmoid and SiLU, with a relative error of about 3e-6.
#if defined(NEUME_KERNELS_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_ACTIVATION_INL_H
#undef NEUME_KERNELS_ACTIVATION_INL_H
#else
#define NEUME_KERNELS_ACTIVATION_INL_H
#endif

#include <cstdint>
#include <numbers>
#include <span>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

enum class Activation { kSigmoid, kSilu };

/// The vectors that `activate` best takes together.
inline constexpr std::size_t kActivationVectors = 4;

/// Each step is taken for all vectors before the next: one vector's chain is longer than a core can look ahead.
template <Activation kActivation, std::size_t kCount>
HWY_INLINE void activate(Floats (&values)[kCount]) {
  // Beyond this the sigmoid is flat, and stopping here keeps subnormal numbers out of the next layer.
  constexpr float kLimit = 40;
  // Adding this leaves the nearest integer, plus the exponent's bias, in a float's lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  // A minimax fit of 2^f for f from -1/2 to 1/2, highest power first.
  constexpr std::size_t kTerms = 5;
  constexpr float kPowerOfTwo[kTerms] = {0.00957011661F, 0.0559179362F, 0.240247452F, 0.693121806F, 0.999999261F};
  constexpr hn::RebindToSigned<FloatTag> kInt;
  const Floats slope = hn::Set(kFloat, -std::numbers::log2e_v<float>);
  const Floats one = hn::Set(kFloat, 1);

  Floats whole[kCount];
  Floats fraction[kCount];
  Floats power[kCount];
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    fraction[i] = hn::Clamp(values[i], hn::Set(kFloat, -kLimit), hn::Set(kFloat, kLimit));
    whole[i] = hn::MulAdd(fraction[i], slope, hn::Set(kFloat, kRounder));
  }
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    fraction[i] = hn::MulSub(fraction[i], slope, hn::Sub(whole[i], hn::Set(kFloat, kRounder)));
    power[i] = hn::Set(kFloat, kPowerOfTwo[0]);
  }
  NEUME_UNROLL
  for (std::size_t term = 1; term < kTerms; ++term) {
    NEUME_UNROLL
    for (std::size_t i = 0; i < kCount; ++i) {
      power[i] = hn::MulAdd(power[i], fraction[i], hn::Set(kFloat, kPowerOfTwo[term]));
    }
  }
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    const Floats scale = hn::BitCast(kFloat, hn::ShiftLeft<23>(hn::BitCast(kInt, whole[i])));
    values[i] = hn::Div(kActivation == Activation::kSilu ? values[i] : one, hn::MulAdd(power[i], scale, one));
  }
}

template <Activation kActivation>
void activate(std::span<float> values) {
  std::size_t first = 0;
  for (; first + kActivationVectors * kLanes <= values.size(); first += kActivationVectors * kLanes) {
    Floats vectors[kActivationVectors];
    NEUME_UNROLL
    for (std::size_t v = 0; v < kActivationVectors; ++v) vectors[v] = hn::LoadU(kFloat, &values[first + v * kLanes]);
    activate<kActivation>(vectors);
    NEUME_UNROLL
    for (std::size_t v = 0; v < kActivationVectors; ++v) hn::StoreU(vectors[v], kFloat, &values[first + v * kLanes]);
  }
  for (; first < values.size(); first += kLanes) {
    Floats vector[] = {load_up_to(&values[first], values.size() - first)};
    activate<kActivation>(vector);
    store_up_to(vector[0], &values[first], values.size() - first);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
