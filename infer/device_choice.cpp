#include "infer/device_choice.h"

#include <charconv>

#include "base/error.h"

namespace neume {
namespace {

/// Starting the driver and loading the kernels takes about a second.
constexpr double kRepaysGpuS = 1.5;
/// No default may depend on the CUDA code until scripts/gpu-check has passed on a GPU.
constexpr bool kGpuPathIsChecked = false;

}  // namespace

DeviceChoice parse_device(std::string_view text) {
  if (text == "auto") return {};
  if (text == "cpu") return {DeviceChoice::Kind::kCpu};
  DeviceChoice gpu{DeviceChoice::Kind::kCuda};
  if (text == "cuda") return gpu;
  if (constexpr std::string_view kPrefix = "cuda:"; text.starts_with(kPrefix)) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + kPrefix.size(), end, gpu.index);
    if (error == std::errc() && stop == end && gpu.index >= 0) return gpu;
  }
  fail<UsageError>("device is '{}'; use auto, cpu, cuda or cuda:N", text);
}

void check_threads(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail<UsageError>("threads is {}; use 1 to {}, or 0 for every processor", threads, kMaxThreads);
  }
}

bool takes_gpu(const DeviceChoice& choice, double cpu_s) {
  if (choice.kind != DeviceChoice::Kind::kAuto) return choice.kind == DeviceChoice::Kind::kCuda;
  return kGpuPathIsChecked && cpu_s >= kRepaysGpuS && !usable_gpus().empty();
}

Device open_device(const DeviceChoice& choice, int threads) {
  return takes_gpu(choice, kRepaysGpuS) ? Device::cuda(choice.index) : Device::cpu(threads);
}

}  // namespace neume
