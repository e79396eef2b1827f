#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "audio/reader.h"
#include "infer/chunker.h"
#include "infer/job.h"

namespace neume {

/// A recording on its way through a job. One worker at a time cuts it; any may deliver its results, in any order.
class Recording {
 public:
  Recording(const Job& job, std::size_t index, bool by_peak);

  std::size_t index() const { return index_; }
  /// Opens the audio, if that is still to do, and returns how many frames are likely to come.
  std::int64_t open();

  /// Appends the next chunk to `tape`. `sharers` is how many lanes should get equal parts of this recording.
  Chunk cut(Tape& tape, const Halo& halo, int sharers);
  /// Passes `outputs` to the sink, once those before them have come. Returns how much of the recording that adds.
  double deliver(const Chunk& chunk, std::span<const float> outputs, const SinkFactory<float>& make_sink);

  /// Drops the sink and all later results. Returns how much of the recording was left, or nothing the second time.
  std::optional<double> abandon();
  bool abandoned();

 private:
  struct Early {
    Chunk chunk;
    std::vector<float> outputs;
  };

  void push(const Chunk& chunk, std::span<const float> outputs);
  double fraction_done() const;

  const Job& job_;
  std::size_t index_;
  bool by_peak_;
  std::unique_ptr<AudioReader> reader_;
  std::optional<Chunker> chunker_;
  std::int64_t expected_frames_ = 1, frames_cut_ = 0;

  std::mutex mutex_;  ///< For the rest.
  std::unique_ptr<Sink<float>> sink_;
  std::map<std::int64_t, Early> early_;
  std::int64_t next_frame_;
  bool finished_ = false, abandoned_ = false;
};

}  // namespace neume
