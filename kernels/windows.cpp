#include "kernels/windows.h"

#include "base/grid.h"
#include "kernels/shapes.h"
#include "kernels/windows_cpu.h"
#include "kernels/windows_cuda.h"

namespace neume {

void gather_windows(std::span<const float> frames, std::span<const std::int64_t> centres, std::span<float> windows,
                    const Device& device) {
  count_rows("gather_windows: frames", frames.size(), kBins);
  check_size("gather_windows: windows", windows.size(), centres.size() * kBins * kWindowFrames);
  if (centres.empty()) return;
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::gather_windows(frames, centres, windows, device);
  }
  cpu::gather_windows(frames, centres, windows, device);
}

}  // namespace neume
