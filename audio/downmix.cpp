#include "audio/downmix.h"

#include <cmath>
#include <numeric>

#include "base/error.h"

namespace neume {
namespace {

constexpr double kMemoryS = 10;
/// Channels count as opposed as soon as their correlation is below the first figure, or once it has stayed below the
/// second for some time: a song's first chord may do that briefly. They stay so until it is positive.
constexpr double kPlainlyOpposed = -0.75;
constexpr double kOpposed = -0.4;
constexpr double kPatienceS = 2;

}  // namespace

std::span<const float> Downmix::operator()(const AudioBlock& block) {
  if (channel_ >= block.channels) fail("it has no such channel, only {}", block.channels);
  if (block.channels == 1) return block.samples;
  const std::size_t channels = block.channels;
  const std::size_t frames = block.samples.size() / channels;
  mono_.resize(frames);
  const float* in = block.samples.data();
  float* out = mono_.data();
  if (channel_ >= 0) {
    for (std::size_t i = 0; i < frames; ++i) out[i] = in[i * channels + channel_];
  } else if (channels == 2) {
    follow_polarity(block);
    const float right_gain = 0.5F * polarity_;
#pragma omp simd
    for (std::size_t i = 0; i < frames; ++i) out[i] = 0.5F * in[2 * i] + right_gain * in[2 * i + 1];
  } else {
    for (std::size_t i = 0; i < frames; ++i) {
      out[i] = std::accumulate(in + i * channels, in + (i + 1) * channels, 0.0F) / static_cast<float>(channels);
    }
  }
  return mono_;
}

void Downmix::follow_polarity(const AudioBlock& block) {
  const std::size_t frames = block.samples.size() / 2;
  const float* in = block.samples.data();
  float product = 0;
  float energy = 0;
#pragma omp simd reduction(+ : product, energy)
  for (std::size_t i = 0; i < frames; ++i) {
    product += in[2 * i] * in[2 * i + 1];
    energy += in[2 * i] * in[2 * i] + in[2 * i + 1] * in[2 * i + 1];
  }
  const double block_s = static_cast<double>(frames) / block.rate_hz;
  const double kept = std::exp(-block_s / kMemoryS);
  product_ = kept * product_ + product;
  energy_ = kept * energy_ + energy;
  opposed_s_ = 2 * product_ < kOpposed * energy_ ? opposed_s_ + block_s : 0;
  if (2 * product_ < kPlainlyOpposed * energy_ || opposed_s_ >= kPatienceS) polarity_ = -1;
  if (product_ > 0) polarity_ = 1;
}

}  // namespace neume
