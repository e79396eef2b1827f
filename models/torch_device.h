#pragma once

#include <c10/core/StreamGuard.h>

#include <functional>
#include <span>

#include "infer/device_choice.h"
#include "models/torch.h"

/// The bridge between LibTorch's devices and those of `kernels`.
namespace neume {

/// Whether LibTorch, as built, can use a GPU.
inline constexpr bool kTorchHasCuda = NEUME_TORCH_HAS_CUDA;

/// `open_device`, but "auto" stays on the CPU if LibTorch must.
Device open_torch_device(const DeviceChoice& choice, int threads);

/// Throws an `Error` for a GPU if LibTorch was built without CUDA.
torch::Device torch_device(const Device& device);

/// The device on which a kernel runs in order with this thread's LibTorch work on `device`.
Device kernel_device(torch::Device device);

template <typename T = float>
std::span<T> values_of(const torch::Tensor& contiguous) {
  TORCH_CHECK(contiguous.is_contiguous(), "values_of needs a contiguous tensor");
  return {contiguous.data_ptr<T>(), static_cast<std::size_t>(contiguous.numel())};
}

/// While it lives, this thread's LibTorch work uses `device`'s stream or number of threads.
class OnDevice {
 public:
  explicit OnDevice(const Device& device);

 private:
  c10::OptionalStreamGuard stream_;
};

/// While it lives, this thread's convolutions and matrix products in LibTorch take 16-bit `type` on `device`.
class MixedPrecision {
 public:
  explicit MixedPrecision(torch::Dtype type, bool enabled = true, c10::DeviceType device = torch::kCUDA);
  MixedPrecision(const MixedPrecision&) = delete;
  MixedPrecision& operator=(const MixedPrecision&) = delete;
  ~MixedPrecision();

  /// For a GPU, which is how a network is asked for mixed precision on any device.
  static bool is_on();

 private:
  c10::DeviceType device_;
  bool was_enabled_;
};

/// `Device::record` for LibTorch work, which must have run once already on the current stream.
std::function<void()> record_tensor_work(const Device& device, std::function<void()> work);

}  // namespace neume
