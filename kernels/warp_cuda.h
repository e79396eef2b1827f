#pragma once

#include <cstddef>

#include "kernels/runtime_cuda.h"

/// What the kernels of every CUDA file share. For .cu files only.
namespace neume::cuda {

inline constexpr unsigned kAllLanes = 0xffffffffU;

__device__ inline int lane_index() { return threadIdx.x % kWarp; }
/// The shuffle shows the compiler that the lanes agree, so that it drops its guards against their diverging.
__device__ inline int warp_index() { return __shfl_sync(kAllLanes, static_cast<int>(threadIdx.x / kWarp), 0); }
__device__ inline std::size_t grid_thread() { return static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x; }

/// The block's dynamic shared memory.
template <typename T>
__device__ T* shared_memory() {
  extern __shared__ uint4 shared_words[];
  return reinterpret_cast<T*>(shared_words);
}

__device__ inline float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }
__device__ inline float silu(float x) { return x * sigmoid(x); }

__device__ inline float warp_sum(float value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

__device__ inline float warp_max(float value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
}

}  // namespace neume::cuda
