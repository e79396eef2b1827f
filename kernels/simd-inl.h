// The vector types of the Highway target being compiled. Every -inl.h file is included once for each target.
#if defined(NEUME_KERNELS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_SIMD_INL_H
#undef NEUME_KERNELS_SIMD_INL_H
#else
#define NEUME_KERNELS_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

/// Unrolls a loop over an array of vectors completely, which keeps the array in registers.
#define NEUME_UNROLL HWY_UNROLL(16)

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloat;
/// A constant, since the targets whose vectors vary in length are not built. It divides 16.
inline constexpr std::size_t kLanes = hn::MaxLanes(kFloat);

/// Loads a vector, with zeros after the `available` values.
HWY_INLINE Floats load_up_to(const float* from, std::size_t available) {
  return available >= kLanes ? hn::LoadU(kFloat, from) : hn::LoadN(kFloat, from, available);
}

HWY_INLINE void store_up_to(Floats values, float* to, std::size_t available) {
  if (available >= kLanes) return hn::StoreU(values, kFloat, to);
  hn::StoreN(values, kFloat, to, available);
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
