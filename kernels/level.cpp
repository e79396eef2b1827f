#include "kernels/level.h"

#include "base/grid.h"
#include "kernels/level_cpu.h"
#include "kernels/level_cuda.h"
#include "kernels/shapes.h"

namespace neume {

void divide_by_running_level(std::span<float> frames, std::size_t clips, std::span<float> peaks, const Device& device) {
  check_size("divide_by_running_level: frames", frames.size(), peaks.size() * kBins);
  if (frames.empty()) return;
  count_rows("divide_by_running_level: peaks", peaks.size(), clips);
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::divide_by_running_level(frames, clips, peaks, device);
  }
  cpu::divide_by_running_level(frames, clips, peaks, device);
}

}  // namespace neume
