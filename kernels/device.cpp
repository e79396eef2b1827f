#include "kernels/device.h"

#include <cstring>
#include <new>

#include "base/error.h"
#include "kernels/device_cuda.h"
#include "kernels/instruction_set.h"

namespace neume {
namespace {

constexpr std::align_val_t kAlignment{256};

}  // namespace

std::vector<GpuInfo> usable_gpus() {
  if constexpr (kCudaBuilt) return cuda::usable_gpus();
  return {};
}

Device::Device(int threads, int index, std::shared_ptr<void> stream)
    : pool_(std::make_shared<ThreadPool>(threads)), index_(index), stream_(std::move(stream)) {}

Device Device::cpu(int threads) {
  [[maybe_unused]] static const std::string settled_before_any_kernel = instruction_set();
  return {threads, -1, nullptr};
}

Device Device::cuda(int index) {
  if constexpr (kCudaBuilt) return {1, index, cuda::create_stream(index)};
  fail("cannot use cuda:{}: this build of Neume has no CUDA code; build it where nvcc is found", index);
}

Device Device::cuda(int index, void* stream) {
  if constexpr (kCudaBuilt) return {1, index, std::shared_ptr<void>(stream, [](void*) {})};
  return cuda(index);
}

void Device::synchronize() const {
  if constexpr (kCudaBuilt) {
    if (is_cuda()) cuda::synchronize(*this);
  }
}

std::size_t Device::free_bytes() const {
  if constexpr (kCudaBuilt) {
    if (is_cuda()) return cuda::free_bytes(*this);
  }
  return 0;
}

void Device::copy_bytes(const void* from, void* to, std::size_t bytes) const {
  if (bytes == 0) return;
  if constexpr (kCudaBuilt) {
    if (is_cuda()) return cuda::copy(*this, from, to, bytes);
  }
  std::memcpy(to, from, bytes);
}

std::function<void()> Device::record(std::function<void()> queue_work) const {
  if constexpr (kCudaBuilt) {
    if (is_cuda()) return cuda::record(*this, queue_work);
  }
  return queue_work;
}

Allocation allocate([[maybe_unused]] const Device& device, std::size_t bytes, [[maybe_unused]] Memory memory) {
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::allocate(device, bytes, memory);
  }
  void* data = ::operator new(bytes, kAlignment, std::nothrow);
  if (data == nullptr) fail<OutOfMemory>("out of memory: {} bytes were needed", bytes);
  return {data, [](void* owned) { ::operator delete(owned, kAlignment); }};
}

}  // namespace neume
