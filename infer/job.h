#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "audio/sample_source.h"
#include "infer/chunks.h"
#include "neume/transcriber.h"

namespace neume {

/// Takes one recording's results in order. Its calls come from any thread, one at a time. An `Error` from it fails that
/// recording alone. If the recording fails, the sink is destroyed without `finish`.
template <typename T>
class Sink {
 public:
  virtual ~Sink() = default;

  /// Gives the `Frame::power` of each frame of the next `push`. They stay valid until it returns.
  virtual void announce_powers(std::span<const float> /*powers*/) {}
  virtual void push(std::span<const T> values) = 0;
  virtual void finish() = 0;
};

/// Makes the sink of the recording with this index. Several threads may call it at once.
template <typename T>
using SinkFactory = std::function<std::unique_ptr<Sink<T>>(std::size_t index)>;

/// Recordings to run. The callbacks come from any thread, one at a time.
struct Job {
  std::vector<AudioSource> sources;
  FrameRange frames;    ///< Of each recording.
  int channel = -1;     ///< One channel, counted from 0; or -1 for a downmix of all.
  SampleFilter filter;  ///< If set, each recording's samples pass through it.
  /// Takes the message of each recording that fails, while the rest go on. Without it, the first one ends the job.
  std::function<void(std::size_t index, const std::string& message)> on_error;
  std::function<void(double fraction)> on_progress;
  /// Told when the job falls back to a slower way.
  std::function<void(const std::string& message)> on_warning;
  /// Asked before each chunk. If it returns true, the job throws `Cancelled`.
  std::function<bool()> should_stop;
};

/// The length of all that `job` wants, without opening a file.
double guess_seconds(const Job& job);

}  // namespace neume
