#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace neume {

/// A polyphase resampler that is exact only up to `needed_hz`, and lets nothing alias below that. With so wide a
/// transition, 48 kHz takes eight taps. soxr has no such setting, and costs as much as decoding an MP3. Rates too
/// low for that take about a hundred taps, which still hold back a few milliseconds where soxr holds back 60.
class ShortFilter {
 public:
  /// Nothing if `needed_hz` is 0, or the ratio of the rates has too many phases.
  static std::optional<ShortFilter> design(int from_hz, int to_hz, int needed_hz);

  /// Takes all of `input`, or ends the stream if that is empty. Returns how much of `output` it could fill.
  std::size_t process(std::span<const float> input, std::span<float> output);

 private:
  ShortFilter(std::size_t up, std::size_t down, std::size_t taps);

  std::size_t up_, down_, taps_;
  std::vector<float> weights_;  ///< [up, taps]
  std::vector<float> pending_;  ///< The input, from the first tap of the next output on.
  std::size_t phase_ = 0;
};

}  // namespace neume
