#include "base/grid.h"
#include "kernels/runtime_cuda.h"
#include "kernels/warp_cuda.h"
#include "kernels/windows_cuda.h"

namespace neume::cuda {
namespace {

constexpr int kWindowValues = kBins * kWindowFrames;

/// A block transposes one window through shared memory, so that its reads and its writes are both contiguous.
__global__ void gather(const float* frames, std::int64_t rows, const std::int64_t* centres, float* windows) {
  float* window = shared_memory<float>();
  const std::int64_t centre = centres[blockIdx.x];
  for (int i = threadIdx.x; i < kWindowValues; i += blockDim.x) {
    const int frame = i / kBins, bin = i % kBins, offset = frame - kWindowRadius;
    const bool inside = centre >= -offset && centre < rows - offset;
    window[bin * kWindowFrames + frame] = inside ? frames[(centre + offset) * kBins + bin] : 0;
  }
  __syncthreads();
  windows += static_cast<std::size_t>(blockIdx.x) * kWindowValues;
  for (int i = threadIdx.x; i < kWindowValues; i += blockDim.x) windows[i] = window[i];
}

}  // namespace

void gather_windows(std::span<const float> frames, std::span<const std::int64_t> centres, std::span<float> windows,
                    const Device& device) {
  launch(device, gather, {centres.size(), 256, kWindowValues * sizeof(float)}, frames.data(), frames.size() / kBins,
         centres.data(), windows.data());
}

}  // namespace neume::cuda
