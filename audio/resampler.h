#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "audio/short_filter.h"

struct soxr;

namespace neume {

/// Changes the rate of a mono stream, with no delay. N samples become ceil(N * to_hz / from_hz), as in librosa.
class Resampler {
 public:
  /// Frequencies above `needed_hz` may be dulled or aliased, which is far faster; 0 keeps all that the rates allow.
  Resampler(int from_hz, int to_hz, int needed_hz);

  int from_hz() const { return from_hz_; }

  /// The result is valid until the next call.
  std::span<const float> push(std::span<const float> samples);
  /// Ends the stream, and returns the samples that were held back.
  std::span<const float> finish();

 private:
  std::size_t owed() const;
  std::size_t process(std::span<const float> samples);

  int from_hz_, to_hz_;
  std::int64_t taken_ = 0, given_ = 0;
  std::optional<ShortFilter> filter_;
  std::unique_ptr<soxr, void (*)(soxr*)> soxr_;
  std::vector<float> output_;
};

}  // namespace neume
