#pragma once

#include "kernels/windows.h"

namespace neume::cpu {

void gather_windows(std::span<const float> frames, std::span<const std::int64_t> centres, std::span<float> windows,
                    const Device& device);

}  // namespace neume::cpu
