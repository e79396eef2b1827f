#include "kernels/level_cpu.h"

#include <algorithm>

#include "base/grid.h"
#include "kernels/blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/level_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// The largest of `values` and `kLevelFloor`.
float level_of(std::span<const float> values) {
  Floats largest = hn::Set(kFloat, kLevelFloor);
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    largest = hn::Max(largest, load_up_to(&values[i], values.size() - i));
  }
  return hn::ReduceMax(kFloat, largest);
}

void divide_by_level(std::span<const float> peaks, float* frame) {
  const Floats gain = hn::Set(kFloat, 1 / level_of(peaks));
  for (std::size_t bin = 0; bin < kBins; bin += kLanes) {
    store_up_to(hn::Mul(load_up_to(frame + bin, kBins - bin), gain), frame + bin, kBins - bin);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(level_of);
HWY_EXPORT(divide_by_level);

void divide_by_running_level(std::span<float> frames, std::size_t clips, std::span<float> peaks, const Device& device) {
  constexpr std::size_t kBlockRows = 1024;
  const std::size_t clip_rows = peaks.size() / clips;
  for_each_block(device.pool(), peaks.size(), kBlockRows, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t row = first; row < first + count; ++row) {
      peaks[row] = HWY_DYNAMIC_DISPATCH(level_of)(frames.subspan(row * kBins, kBins));
    }
  });
  for_each_block(device.pool(), peaks.size(), kBlockRows, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t row = first; row < first + count; ++row) {
      const std::size_t past = std::min<std::size_t>(row % clip_rows, kLevelPastFrames);
      HWY_DYNAMIC_DISPATCH(divide_by_level)(peaks.subspan(row - past, past + 1), &frames[row * kBins]);
    }
  });
}

}  // namespace neume::cpu
#endif
