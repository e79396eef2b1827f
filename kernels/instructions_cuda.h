#pragma once

#include <cuda_fp16.h>

#include <cstring>

/// The GPU instructions that CUDA C++ has no function for. For .cu files only.
namespace neume::cuda {

__device__ inline unsigned bits_of(__half2 pair) {
  const __half2_raw raw = pair;
  unsigned bits;
  memcpy(&bits, &raw, sizeof(bits));
  return bits;
}

/// Adds the warp's product of `a` [16, 16] and `b` [16, 8] to `top` and `bottom`, in PTX's m16n8k16 layout.
__device__ inline void mma(float2& top, float2& bottom, const __half2 (&a)[4], __half2 b0, __half2 b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(top.x), "+f"(top.y), "+f"(bottom.x), "+f"(bottom.y)
      : "r"(bits_of(a[0])), "r"(bits_of(a[1])), "r"(bits_of(a[2])), "r"(bits_of(a[3])), "r"(bits_of(b0)),
        "r"(bits_of(b1)));
#else
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(top.x), "+f"(top.y), "+f"(bottom.x), "+f"(bottom.y)
        : "r"(bits_of(a[2 * half])), "r"(bits_of(a[2 * half + 1])), "r"(bits_of(half == 0 ? b0 : b1)));
  }
#endif
}

/// Within 0.0005 of tanh.
__device__ inline __half2 fast_tanh(__half2 pair) {
  unsigned bits;
  asm("tanh.approx.f16x2 %0, %1;" : "=r"(bits) : "r"(bits_of(pair)));
  memcpy(static_cast<void*>(&pair), &bits, sizeof(bits));
  return pair;
}

}  // namespace neume::cuda
