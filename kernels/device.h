#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/thread_pool.h"
#include "neume/error.h"

namespace neume {

/// Guards calls into the CUDA files with `if constexpr`, so that a build without nvcc needs none of them.
inline constexpr bool kCudaBuilt = NEUME_HAS_CUDA;

/// The arithmetic of a fused network. `kReduced` multiplies 16-bit values: bf16 on a CPU that has it, scaled integers
/// on other x86 processors, and fp16 on a GPU's tensor cores.
enum class Precision { kFloat32, kReduced };

/// A device had too little memory. A smaller batch may fit.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

struct GpuInfo {
  std::string name;
  std::size_t memory_bytes = 0;
};

/// The GPUs that this build can use; none without a driver, or with one that is too old. Starts the driver.
std::vector<GpuInfo> usable_gpus();

/// Where kernels run: a pool of CPU threads, or one CUDA stream. Copies share the pool or stream. Spans given to a
/// kernel lie in its device's memory. On a GPU, kernels and copies are only queued, and finish by `synchronize()`.
class Device {
 public:
  /// With 0 threads, takes every processor.
  static Device cpu(int threads = 0);
  /// A new stream. Throws an `Error` that gives the cause if that GPU cannot be used.
  static Device cuda(int index = 0);
  /// A `cudaStream_t` that somebody else owns.
  static Device cuda(int index, void* stream);

  bool is_cuda() const { return index_ >= 0; }
  int index() const { return index_; }
  void* stream() const { return stream_.get(); }
  /// One thread on a GPU, where a loop over tiles just queues them in order.
  ThreadPool& pool() const { return *pool_; }

  void synchronize() const;
  /// Bytes of GPU memory that are free now.
  std::size_t free_bytes() const;

  /// Copies within the device's memory, or between it and the host's.
  template <typename T>
  void copy(std::span<const std::type_identity_t<T>> from, std::span<T> to) const {
    if (from.size() > to.size()) throw Error("copy: the destination is too small");
    copy_bytes(from.data(), to.data(), from.size_bytes());
  }

  /// Returns a function that repeats the kernels `queue_work` starts, on the same buffers: on a GPU a CUDA graph,
  /// recorded now without running, and on a CPU `queue_work` itself.
  std::function<void()> record(std::function<void()> queue_work) const;

 private:
  Device(int threads, int index, std::shared_ptr<void> stream);
  void copy_bytes(const void* from, void* to, std::size_t bytes) const;

  std::shared_ptr<ThreadPool> pool_;
  int index_;
  std::shared_ptr<void> stream_;
};

enum class Memory {
  kDevice,
  kStaging,  ///< Host memory that the device copies quickly: pinned, for a GPU.
};

using Allocation = std::unique_ptr<void, void (*)(void*)>;

/// Uninitialised memory, aligned for any vector. Throws `OutOfMemory`.
Allocation allocate(const Device& device, std::size_t bytes, Memory memory);

/// The one owner of an uninitialised array.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Device& device, std::size_t size, Memory memory = Memory::kDevice)
      : allocation_(allocate(device, size * sizeof(T), memory)), size_(size) {}

  /// A copy of `values` on `device`, complete on return.
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    device.copy(values, span());
    device.synchronize();
  }

  T* data() const { return static_cast<T*>(allocation_.get()); }
  std::size_t size() const { return size_; }
  std::span<T> span() const { return {data(), size_}; }

  /// A copy on the host, after the work queued on `device`.
  std::vector<T> download(const Device& device) const {
    std::vector<T> values(size_);
    device.copy(span(), std::span(values));
    device.synchronize();
    return values;
  }

 private:
  Allocation allocation_{nullptr, nullptr};
  std::size_t size_ = 0;
};

}  // namespace neume
