#include "models/torch_device_cuda.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAStream.h>

#include <memory>

namespace neume::cuda {

c10::Stream torch_stream(const Device& device) {
  return c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(device.stream()),
                                          static_cast<c10::DeviceIndex>(device.index()));
}

Device current_torch_device(int index) {
  return Device::cuda(index, c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(index)).stream());
}

std::function<void()> record_tensor_work(const std::function<void()>& work) {
  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  work();
  graph->capture_end();
  return [graph] { graph->replay(); };
}

}  // namespace neume::cuda
