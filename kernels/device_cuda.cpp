#include "kernels/device_cuda.h"

#include <climits>
#include <string>

#include "base/error.h"
#include "kernels/runtime_cuda.h"

namespace neume::cuda {
namespace {

constexpr int kOldestCapability = 75;

/// Why the GPU `index` cannot be used, or nothing if it can.
std::string obstacle(int index) {
  int driver = 0, count = 0;
  check(cudaDriverGetVersion(&driver), "cannot read the NVIDIA driver's version");
  if (driver == 0) return "no NVIDIA driver is installed";
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{}, and this build needs CUDA {}; update the driver",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status != cudaSuccess) return cudaGetErrorString(status);
  if (index < 0 || index >= count) return fmt::format("the GPUs of this machine are numbered 0 to {}", count - 1);
  int major = 0, minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index), "cannot query the GPU");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index), "cannot query the GPU");
  if (10 * major + minor < kOldestCapability) {
    return fmt::format("its compute capability is {}.{}, and Neume needs 7.5 or later", major, minor);
  }
  return {};
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, so that a later call is not blamed for it.
  if (status == cudaErrorMemoryAllocation) fail<OutOfMemory>("{}: the GPU is out of memory", action);
  fail("{}: {}", action, cudaGetErrorString(status));
}

cudaStream_t select(const Device& device) {
  check(cudaSetDevice(device.index()), "cannot select the GPU");
  return static_cast<cudaStream_t>(device.stream());
}

int attribute(const Device& device, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device.index()), "cannot query the GPU");
  return value;
}

void launch_erased(const Device& device, const void* kernel, Grid grid, void** arguments) {
  if (grid.blocks == 0) return;
  if (grid.blocks > INT_MAX) fail("cannot start a GPU kernel of {} blocks; use a smaller batch", grid.blocks);
  cudaStream_t stream = select(device);
  check(cudaLaunchKernel(kernel, dim3(grid.blocks), dim3(grid.threads), arguments, grid.shared_bytes, stream),
        "cannot start a GPU kernel");
}

std::vector<GpuInfo> usable_gpus() {
  // A GPU's place in the list is its number, so the list ends at the first that cannot be used.
  std::vector<GpuInfo> gpus;
  for (int index = 0; obstacle(index).empty(); ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "cannot query the GPU");
    gpus.push_back({properties.name, properties.totalGlobalMem});
  }
  return gpus;
}

std::shared_ptr<void> create_stream(int index) {
  const std::string action = fmt::format("cannot use cuda:{}", index);
  if (const std::string cause = obstacle(index); !cause.empty()) fail("{}: {}", action, cause);
  check(cudaSetDevice(index), action.c_str());
  check(try_loading_a_kernel(), action.c_str());
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), action.c_str());
  return {stream, cudaStreamDestroy};
}

void synchronize(const Device& device) { check(cudaStreamSynchronize(select(device)), "work on the GPU failed"); }

std::size_t free_bytes(const Device& device) {
  select(device);
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "cannot query the GPU's memory");
  return free;
}

void copy(const Device& device, const void* from, void* to, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, select(device)), "cannot copy to or from the GPU");
}

std::function<void()> record(const Device& device, const std::function<void()>& queue_work) {
  constexpr const char* kAction = "cannot record a CUDA graph";
  cudaStream_t stream = select(device);
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), kAction);
  std::exception_ptr failure;
  try {
    queue_work();
  } catch (...) {
    failure = std::current_exception();  // The capture must end first, or the stream is lost.
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &captured);
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph(captured, cudaGraphDestroy);
  if (failure) std::rethrow_exception(failure);
  check(status, kAction);

  cudaGraphExec_t instantiated = nullptr;
  check(cudaGraphInstantiate(&instantiated, graph.get()), kAction);
  return [device, executable = std::shared_ptr<CUgraphExec_st>(instantiated, cudaGraphExecDestroy)] {
    check(cudaGraphLaunch(executable.get(), select(device)), "cannot replay a CUDA graph");
  };
}

Allocation allocate(const Device& device, std::size_t bytes, Memory memory) {
  select(device);
  void* data = nullptr;
  if (memory == Memory::kStaging) {
    check(cudaMallocHost(&data, bytes), fmt::format("cannot pin {} bytes", bytes).c_str());
    return {data, [](void* owned) { cudaFreeHost(owned); }};
  }
  check(cudaMalloc(&data, bytes), fmt::format("cannot allocate {} bytes", bytes).c_str());
  return {data, [](void* owned) { cudaFree(owned); }};
}

}  // namespace neume::cuda
