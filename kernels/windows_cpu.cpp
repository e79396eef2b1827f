#include "kernels/windows_cpu.h"

#include <algorithm>
#include <array>

#include "base/grid.h"
#include "kernels/blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/windows_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kSide = 4;
constexpr std::array<float, kBins> kSilence{};

/// Transposes `kSide` bins of `kSide` frames.
void transpose(const float* const* frames, int bin, float* window) {
  constexpr hn::FixedTag<float, kSide> kTag;
  const auto load = [&](int frame) HWY_ATTR { return hn::LoadU(kTag, frames[frame] + bin); };
  const auto low_first = hn::InterleaveLower(kTag, load(0), load(1));
  const auto low_second = hn::InterleaveLower(kTag, load(2), load(3));
  const auto high_first = hn::InterleaveUpper(kTag, load(0), load(1));
  const auto high_second = hn::InterleaveUpper(kTag, load(2), load(3));
  hn::StoreU(hn::ConcatLowerLower(kTag, low_second, low_first), kTag, window);
  hn::StoreU(hn::ConcatUpperUpper(kTag, low_second, low_first), kTag, window + kWindowFrames);
  hn::StoreU(hn::ConcatLowerLower(kTag, high_second, high_first), kTag, window + 2 * kWindowFrames);
  hn::StoreU(hn::ConcatUpperUpper(kTag, high_second, high_first), kTag, window + 3 * kWindowFrames);
}

}  // namespace

void gather_window(std::span<const float> frames, std::int64_t centre, float* window) {
  static_assert(kBins % kSide == 0);
  const auto rows = static_cast<std::int64_t>(frames.size() / kBins);
  std::array<const float*, kWindowFrames> sources{};
  for (int offset = -kWindowRadius; offset <= kWindowRadius; ++offset) {
    const bool inside = centre >= -offset && centre < rows - offset;
    sources[kWindowRadius + offset] = inside ? frames.data() + (centre + offset) * kBins : kSilence.data();
  }
  for (int bin = 0; bin < kBins; bin += kSide) {
    for (int next = 0; next < kWindowFrames; next += kSide) {
      const int frame = std::min(next, kWindowFrames - kSide);  // The last square overlaps the one before it.
      transpose(&sources[frame], bin, window + bin * kWindowFrames + frame);
    }
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(gather_window);

void gather_windows(std::span<const float> frames, std::span<const std::int64_t> centres, std::span<float> windows,
                    const Device& device) {
  for_each_block(device.pool(), centres.size(), 64, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t i = first; i < first + count; ++i) {
      HWY_DYNAMIC_DISPATCH(gather_window)(frames, centres[i], &windows[i * kBins * kWindowFrames]);
    }
  });
}

}  // namespace neume::cpu
#endif
