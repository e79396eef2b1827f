#pragma once

#include <string_view>

#include "kernels/device.h"

namespace neume {

/// Where the user asked for work to run.
struct DeviceChoice {
  enum class Kind { kAuto, kCpu, kCuda };

  Kind kind = Kind::kAuto;
  int index = 0;  ///< Of the GPU.
};

/// Reads "auto", "cpu", "cuda" or "cuda:N". Throws a `UsageError` for anything else.
DeviceChoice parse_device(std::string_view text);

inline constexpr int kMaxThreads = 1024;

/// Throws a `UsageError` unless this is 0, which takes every processor, or 1 to `kMaxThreads`.
void check_threads(int threads);

/// The seconds of work on the CPU that repay starting a GPU: for our own kernels, and for LibTorch's, which loads
/// cuDNN.
inline constexpr double kRepaysGpuS = 1.5, kRepaysTorchGpuS = 6;

/// Whether a job should run on the GPU. "auto" touches the driver only for a job that `repays` starting it.
bool takes_gpu(const DeviceChoice& choice, bool repays);

/// The device for a long job, such as training. Throws an `Error` that gives the cause if a GPU that was asked for
/// cannot be used; "auto" passes over one that is full. With 0 threads, takes every processor.
Device open_device(const DeviceChoice& choice, int threads = 0);

}  // namespace neume
