#pragma once

#include <functional>
#include <span>

#include "train/team.h"

namespace neume::cuda {

/// Connects the team's GPUs through NCCL, and returns `Team::sum` for `device`, which must be this thread's GPU.
std::function<void(std::span<float>)> connect_gpus(const Team& team, const Device& device);

}  // namespace neume::cuda
