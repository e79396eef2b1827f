#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "base/grid.h"

namespace neume {

struct ReadOptions {
  int sample_rate_hz = kSampleRateHz;
  int channel = -1;  ///< One channel, counted from 0; or -1 for a downmix of all.
};

/// A recording as a stream of mono samples. The path "-" is standard input. Errors name the file and the cause.
class AudioReader {
 public:
  explicit AudioReader(const std::filesystem::path& path, const ReadOptions& options = {});
  ~AudioReader();

  /// Fills `samples` and returns its size, or less once the recording ends.
  std::size_t read(std::span<float> samples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole recording.
std::vector<float> read_audio(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace neume
