#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "kernels/device.h"

/// What the host side of every CUDA file shares.
namespace neume::cuda {

inline constexpr int kWarp = 32;

/// Unless `status` is success, throws `OutOfMemory` or an `Error` that starts with `action`.
void check(cudaError_t status, const char* action);

/// Makes `device` the calling thread's GPU, and returns its stream.
cudaStream_t select(const Device& device);

int attribute(const Device& device, cudaDeviceAttr which);

/// Fails if this build has no code for the calling thread's GPU, or only PTX that is too new for the driver.
cudaError_t try_loading_a_kernel();

/// `count / size`, rounded up.
template <typename T>
__host__ __device__ constexpr T groups_of(T count, int size) {
  return (count + size - 1) / size;
}

template <typename T>
__host__ __device__ constexpr T round_up(T count, int size) {
  return groups_of(count, size) * size;
}

struct Grid {
  std::size_t blocks = 0;
  int threads = 0;
  std::size_t shared_bytes = 0;
};

/// The launch of a kernel that has one thread for each of `count` things.
inline Grid thread_each(std::size_t count) { return {groups_of(count, 256), 256}; }

/// The launch of a kernel that has one warp for each of `count` things.
inline Grid warp_each(std::size_t count, int block_warps = 8) {
  return {groups_of(count, block_warps), block_warps * kWarp};
}

void launch_erased(const Device& device, const void* kernel, Grid grid, void** arguments);

/// Queues `kernel`, unless the grid is empty. It neither allocates nor waits, so a graph can capture it.
template <typename... Parameters>
void launch(const Device& device, void (*kernel)(Parameters...), Grid grid,
            std::type_identity_t<Parameters>... values) {
  void* arguments[] = {static_cast<void*>(&values)...};
  launch_erased(device, reinterpret_cast<const void*>(kernel), grid, arguments);
}

}  // namespace neume::cuda
