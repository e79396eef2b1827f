#include "kernels/runtime_cuda.h"

namespace neume::cuda {
namespace {

__global__ void nothing() {}

}  // namespace

cudaError_t try_loading_a_kernel() {
  cudaFuncAttributes ignored{};
  return cudaFuncGetAttributes(&ignored, nothing);
}

}  // namespace neume::cuda
