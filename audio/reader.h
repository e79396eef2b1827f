#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "audio/sample_source.h"
#include "base/grid.h"

namespace neume {

inline constexpr int kMinSampleRateHz = 4000;
inline constexpr int kMaxSampleRateHz = 768000;

struct ReadOptions {
  int sample_rate_hz = kSampleRateHz;
  int channel = -1;   ///< One channel, counted from 0; or -1 for a downmix of all.
  int needed_hz = 0;  ///< Resampling may spoil higher frequencies, which is faster; 0 keeps all.
  /// Keeps samples that were costly to decode in an unnamed file, up to 25 minutes of them, for `rewind`.
  bool will_rewind = false;
  SampleFilter filter;  ///< If set, the samples pass through it last.
};

/// A recording as a stream of mono samples. The path "-" is standard input. Errors name the file and the cause. A file
/// that is cut short throws on reaching the cut, so what comes before it can be read.
class AudioReader {
 public:
  explicit AudioReader(const std::filesystem::path& path, const ReadOptions& options = {});
  /// Reads interleaved `samples`, which must outlive the reader.
  AudioReader(std::span<const float> samples, int sample_rate_hz, const ReadOptions& options = {}, int channels = 1);
  ~AudioReader();

  /// Fills `samples` and returns its size, or less once the recording ends.
  std::size_t read(std::span<float> samples);
  /// Goes back to the first sample, even of a pipe.
  void rewind();

  /// The length if the file gives it, and otherwise a guess: for planning and progress only.
  double expected_s() const;
  /// What errors call the recording.
  const std::string& name() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole recording.
std::vector<float> read_audio(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace neume
