#pragma once

#include <cstdint>
#include <span>

#include "kernels/device.h"

namespace neume {

inline constexpr int kWindowRadius = 5;
inline constexpr int kWindowFrames = 2 * kWindowRadius + 1;

/// Gathers the context window around each of `centres` from `frames` [rows, kBins] into `windows`
/// [centres, kBins, kWindowFrames]. Rows past either end are zeros.
void gather_windows(std::span<const float> frames, std::span<const std::int64_t> centres, std::span<float> windows,
                    const Device& device);

}  // namespace neume
