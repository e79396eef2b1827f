#include "infer/device_choice.h"

#include <charconv>

#include "base/error.h"

namespace neume {
namespace {

/// What LibTorch's libraries and a small batch take.
constexpr std::size_t kLeastFreeBytes = std::size_t{1} << 30;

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

bool takes_gpu(const DeviceChoice& choice, bool repays) {
  if (choice.kind != DeviceChoice::Kind::kAuto) return choice.kind == DeviceChoice::Kind::kCuda;
  return repays && !usable_gpus().empty();
}

Device open_device(const DeviceChoice& choice, int threads) {
  if (choice.kind == DeviceChoice::Kind::kCuda) return Device::cuda(choice.index);
  if (!takes_gpu(choice, true)) return Device::cpu(threads);
  try {
    Device gpu = Device::cuda(choice.index);
    if (gpu.free_bytes() < kLeastFreeBytes) fail("cuda:{} is nearly full", choice.index);
    return gpu;
  } catch (const Error& error) {
    fmt::print(stderr, "neume: {}; using the CPU instead\n", error.what());
    return Device::cpu(threads);
  }
}

}  // namespace neume
