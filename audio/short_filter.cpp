#include "audio/short_filter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace neume {
namespace {

constexpr std::size_t kTapMultiple = 8;
constexpr int kMaxPhases = 512;
constexpr double kMinTransitionHz = 4000;
/// A rate too low for that gets soxr's response: it falls off over this part of the rate, and ends at half the rate.
constexpr double kSharpTransition = 0.0435;
/// The least length of a filter, in cycles of the transition's width. It keeps errors near -70 dB.
constexpr double kLengthCycles = 4.3;
/// High rates can hold loud ultrasound that would fold onto the voice, so they get -90 dB.
constexpr double kDecimatingCycles = 5.8;

double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; k < 30; ++k) sum += term *= x * x / (4.0 * k * k);
  return sum;
}

/// Written out in fours, which compilers turn into vectors.
float dot(const float* a, const float* b, std::size_t count) {
  std::array<float, 4> sums{};
  for (const float* end = a + count; a != end; a += kTapMultiple, b += kTapMultiple) {
    sums[0] += a[0] * b[0] + a[4] * b[4];
    sums[1] += a[1] * b[1] + a[5] * b[5];
    sums[2] += a[2] * b[2] + a[6] * b[6];
    sums[3] += a[3] * b[3] + a[7] * b[7];
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

}  // namespace

std::optional<ShortFilter> ShortFilter::design(int from_hz, int to_hz, int needed_hz) {
  const int common = std::gcd(from_hz, to_hz);
  const double lower_hz = std::min(from_hz, to_hz);
  const bool sharp = lower_hz - 2 * needed_hz < kMinTransitionHz;
  const double transition_hz = sharp ? kSharpTransition * lower_hz : lower_hz - 2 * needed_hz;
  const double width_hz = sharp ? lower_hz - transition_hz : lower_hz;  // Twice the cut-off.
  if (needed_hz <= 0 || to_hz / common > kMaxPhases) return std::nullopt;
  const double cycles = from_hz >= 2 * to_hz ? kDecimatingCycles : kLengthCycles;
  const auto groups = static_cast<std::size_t>(std::ceil(cycles * from_hz / transition_hz / kTapMultiple));
  ShortFilter filter(to_hz / common, from_hz / common, groups * kTapMultiple);

  const double radius = static_cast<double>(filter.taps_) / 2;
  // Kaiser's rules for the attenuation that this length can reach, and for the window that reaches it.
  const double decibels = 7.95 + 14.36 * 2 * radius * transition_hz / from_hz;
  const double beta = 0.1102 * (decibels - 8.7);
  for (std::size_t phase = 0; phase < filter.up_; ++phase) {
    const auto row = std::span(filter.weights_).subspan(phase * filter.taps_, filter.taps_);
    double distance = 1 - radius - static_cast<double>(phase) / static_cast<double>(filter.up_);
    for (float& weight : row) {
      const double angle = std::numbers::pi * distance * width_hz / from_hz;
      const double window = bessel_i0(beta * std::sqrt(std::max(0.0, 1 - distance * distance / (radius * radius))));
      weight = static_cast<float>(window * (angle == 0 ? 1 : std::sin(angle) / angle));
      ++distance;
    }
    const float sum = std::reduce(row.begin(), row.end());
    for (float& weight : row) weight /= sum;
  }
  return filter;
}

ShortFilter::ShortFilter(std::size_t up, std::size_t down, std::size_t taps)
    : up_(up), down_(down), taps_(taps), weights_(up * taps), pending_(taps / 2 - 1) {}

std::size_t ShortFilter::process(std::span<const float> input, std::span<float> output) {
  pending_.append_range(input);
  if (input.empty()) pending_.resize(pending_.size() + taps_);
  const std::size_t whole_step = down_ / up_;
  const std::size_t phase_step = down_ % up_;
  std::size_t first = 0;
  std::size_t count = 0;
  for (; count < output.size() && first + taps_ <= pending_.size(); ++count) {
    output[count] = dot(&weights_[phase_ * taps_], &pending_[first], taps_);
    phase_ += phase_step;
    const bool carry = phase_ >= up_;
    phase_ -= carry ? up_ : 0;
    first += whole_step + (carry ? 1 : 0);
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(first));
  return count;
}

}  // namespace neume
