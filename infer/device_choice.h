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

/// Whether a job that would keep the CPU busy for `cpu_s` should run on the GPU. "auto" touches the driver only when
/// the job is long enough to repay starting it.
bool takes_gpu(const DeviceChoice& choice, double cpu_s);

/// The device for a long job, such as training. Throws an `Error` that gives the cause if a GPU that was asked for
/// cannot be used. With 0 threads, takes every processor.
Device open_device(const DeviceChoice& choice, int threads = 0);

}  // namespace neume
