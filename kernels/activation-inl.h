// SiLU and the sigmoid.
#if defined(NEUME_KERNELS_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_ACTIVATION_INL_H
#undef NEUME_KERNELS_ACTIVATION_INL_H
#else
#define NEUME_KERNELS_ACTIVATION_INL_H
#endif

#include <array>
#include <span>

#include "kernels/device.h"
#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// With u = |x|, silu(x) = max(x, 0) - u / (1 + exp(u)). The quotient vanishes as u grows, so its divisor need only be
/// exact near zero. `offset + polynomial(u)^8` is that with no range reduction, and may overflow without harm.
template <std::size_t kTerms>
struct DivisorFit {
  std::array<float, kTerms> polynomial;  ///< Highest power first.
  float offset;
};

/// Minimax fits. SiLU and the sigmoid are within 1e-6, or 5e-4 at reduced precision.
template <Precision kPrecision>
constexpr auto divisor_fit() {
  if constexpr (kPrecision == Precision::kFloat32) {
    return DivisorFit<6>{{3.9005359e-07F, 9.14563656e-06F, 0.000328732189F, 0.00780839934F, 0.125001604F, 1}, 1};
  } else {
    return DivisorFit<3>{{0.0124888789F, 0.106020491F, 1.02685922F}, 0.760592412F};
  }
}

/// Replaces each u with 1 / (1 + exp(u)). Each step is taken for all vectors before the next, since one vector's chain
/// of instructions is longer than a core can look ahead.
template <Precision kPrecision, std::size_t kCount>
HWY_INLINE void to_tails(Floats (&values)[kCount]) {
  constexpr auto kFit = divisor_fit<kPrecision>();
  constexpr std::size_t kTerms = kFit.polynomial.size();
  Floats powers[kCount];
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) powers[i] = hn::Set(kFloat, kFit.polynomial[0]);
  NEUME_UNROLL
  for (std::size_t term = 1; term < kTerms; ++term) {
    NEUME_UNROLL
    for (std::size_t i = 0; i < kCount; ++i) {
      powers[i] = hn::MulAdd(powers[i], values[i], hn::Set(kFloat, kFit.polynomial[term]));
    }
  }
  NEUME_UNROLL
  for (std::size_t i = 0; i < 2 * kCount; ++i) powers[i % kCount] = hn::Mul(powers[i % kCount], powers[i % kCount]);
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    const Floats divisor = hn::MulAdd(powers[i], powers[i], hn::Set(kFloat, kFit.offset));
    // x86 estimates a reciprocal to 12 bits, but NEON only to 8.
    values[i] = kPrecision == Precision::kReduced && HWY_ARCH_X86 ? hn::ApproximateReciprocal(divisor)
                                                                  : hn::Div(hn::Set(kFloat, 1), divisor);
  }
}

template <Precision kPrecision, std::size_t kCount>
HWY_INLINE void silu(Floats (&values)[kCount]) {
  constexpr hn::RebindToSigned<FloatTag> kInt;
  Floats tails[kCount];
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) tails[i] = hn::Abs(values[i]);
  to_tails<kPrecision>(tails);
  NEUME_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    // As integers, which leaves the multipliers free. A negative float is a negative integer.
    const Floats positive = hn::BitCast(kFloat, hn::Max(hn::BitCast(kInt, values[i]), hn::Zero(kInt)));
    values[i] = hn::NegMulAdd(hn::Abs(values[i]), tails[i], positive);
  }
}

/// Calls `store(i, silu(load(i)))` for each `i` below `count`. `store` may overwrite what was loaded.
template <Precision kPrecision, typename Load, typename Store>
HWY_INLINE void silu(std::size_t count, const Load& load, const Store& store) {
  constexpr std::size_t kGroup = 4;
  std::size_t first = 0;
  for (; first + kGroup <= count; first += kGroup) {
    Floats values[kGroup];
    NEUME_UNROLL
    for (std::size_t i = 0; i < kGroup; ++i) values[i] = load(first + i);
    silu<kPrecision>(values);
    NEUME_UNROLL
    for (std::size_t i = 0; i < kGroup; ++i) store(first + i, values[i]);
  }
  for (; first < count; ++first) {
    Floats value[] = {load(first)};
    silu<kPrecision>(value);
    store(first, value[0]);
  }
}

/// In place, on whole vectors.
HWY_NOINLINE HWY_FLATTEN inline void silu(std::span<float> values, Precision precision) {
  const auto load = [=](std::size_t i) HWY_ATTR { return hn::LoadU(kFloat, &values[i * kLanes]); };
  const auto store = [=](std::size_t i, Floats value) HWY_ATTR { hn::StoreU(value, kFloat, &values[i * kLanes]); };
  if (precision == Precision::kFloat32) return silu<Precision::kFloat32>(values.size() / kLanes, load, store);
  silu<Precision::kReduced>(values.size() / kLanes, load, store);
}

/// In place, on whole vectors.
inline void sigmoid(std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    const Floats value = hn::LoadU(kFloat, &values[i]);
    Floats tail[] = {hn::Abs(value)};
    to_tails<Precision::kFloat32>(tail);
    hn::StoreU(hn::IfNegativeThenElse(value, tail[0], hn::Sub(hn::Set(kFloat, 1), tail[0])), kFloat, &values[i]);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
