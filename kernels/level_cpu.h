#pragma once

#include "kernels/level.h"

namespace neume::cpu {

void divide_by_running_level(std::span<float> frames, std::size_t clips, std::span<float> peaks, const Device& device);

}  // namespace neume::cpu
