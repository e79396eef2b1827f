#include "audio/checks.h"

#include <algorithm>
#include <cmath>

#include "audio/reader.h"
#include "base/error.h"

namespace neume {
namespace {

/// Leaves room for floats on the scale of 32-bit integers, and keeps every later square finite.
constexpr float kMaxMagnitude = 1e12F;

}  // namespace

void check_rate(int rate_hz) {
  if (rate_hz < kMinSampleRateHz || rate_hz > kMaxSampleRateHz) {
    fail("the sample rate is {} Hz; Neume takes {} to {} Hz", rate_hz, kMinSampleRateHz, kMaxSampleRateHz);
  }
}

void check_block(const AudioBlock& block, double start_s) {
  check_rate(block.rate_hz);
  if (block.channels > kMaxChannels) fail("it has {} channels; Neume takes up to {}", block.channels, kMaxChannels);
  if (block.from_integers) return;
  const auto sound = [](float sample) { return std::abs(sample) <= kMaxMagnitude; };
  const float* samples = block.samples.data();
  int sound_count = 0;
#pragma omp simd reduction(+ : sound_count)
  for (std::size_t i = 0; i < block.samples.size(); ++i) sound_count += sound(samples[i]) ? 1 : 0;
  if (sound_count == std::ssize(block.samples)) return;
  const auto bad = std::ranges::find_if_not(block.samples, sound);
  const std::ptrdiff_t frame = (bad - block.samples.begin()) / block.channels;
  fail("the sample at {:.3f} s is {}", start_s + static_cast<double>(frame) / block.rate_hz,
       std::isnan(*bad) ? "NaN" : fmt::format("{}, beyond the limit of {:g}", *bad, kMaxMagnitude));
}

}  // namespace neume
