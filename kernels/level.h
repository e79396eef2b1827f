#pragma once

#include <cstddef>
#include <span>

#include "kernels/device.h"

namespace neume {

/// The running level of a frame is the largest magnitude in it and in this many frames before it: three seconds.
inline constexpr int kLevelPastFrames = 128;
/// The least that a level can be, so that digital silence stays silent.
inline constexpr float kLevelFloor = 1e-4F;

/// Divides each row of `frames` [clips, rows, kBins] by its running level within its clip, in place. `peaks`
/// [clips, rows] is workspace.
void divide_by_running_level(std::span<float> frames, std::size_t clips, std::span<float> peaks, const Device& device);

}  // namespace neume
