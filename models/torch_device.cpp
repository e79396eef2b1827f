#include "models/torch_device.h"

#include <ATen/autocast_mode.h>

#include "base/error.h"
#include "models/torch_device_cuda.h"

namespace neume {

Device open_torch_device(const DeviceChoice& choice, int threads) {
  if (choice.kind == DeviceChoice::Kind::kAuto && !kTorchHasCuda) return Device::cpu(threads);
  return open_device(choice, threads);
}

torch::Device torch_device(const Device& device) {
  if (!device.is_cuda()) return torch::kCPU;
  if (!kTorchHasCuda) fail("cannot use cuda:{} through LibTorch: this LibTorch is a CPU build", device.index());
  return {torch::kCUDA, static_cast<c10::DeviceIndex>(device.index())};
}

Device kernel_device([[maybe_unused]] torch::Device device) {
  if constexpr (kTorchHasCuda) {
    if (device.is_cuda()) return cuda::current_torch_device(device.index());
  }
  return Device::cpu(1);
}

OnDevice::OnDevice(const Device& device) {
  if (torch_device(device).is_cpu()) {
    at::set_num_threads(device.pool().size());
  } else if constexpr (kTorchHasCuda) {
    at::globalContext().lazyInitDevice(torch::kCUDA);
    stream_.reset_stream(cuda::torch_stream(device));
  }
}

MixedPrecision::MixedPrecision(torch::Dtype type, bool enabled, c10::DeviceType device)
    : device_(device), was_enabled_(at::autocast::is_autocast_enabled(device)) {
  at::autocast::set_autocast_cache_enabled(false);  // Cached casts would go stale inside a CUDA graph.
  at::autocast::set_autocast_dtype(device, type);
  at::autocast::set_autocast_enabled(device, enabled);
}

MixedPrecision::~MixedPrecision() { at::autocast::set_autocast_enabled(device_, was_enabled_); }

bool MixedPrecision::is_on() { return at::autocast::is_autocast_enabled(torch::kCUDA); }

std::function<void()> record_tensor_work([[maybe_unused]] const Device& device, std::function<void()> work) {
  if constexpr (kTorchHasCuda) {
    if (device.is_cuda()) return cuda::record_tensor_work(work);
  }
  return work;
}

}  // namespace neume
