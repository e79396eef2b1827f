#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "audio/reader.h"
#include "infer/chunks.h"
#include "infer/tape.h"

namespace neume {

/// Some frames of one recording, and where on a tape they lie.
struct Chunk {
  FrameRange frames;
  std::int64_t first_row = 0;  ///< Of `frames.begin`. The halo lies around these rows.
  bool last = false;
  std::vector<float> powers;  ///< Of each frame.
};

/// The mean square of the `kHopSamples` samples nearest to a frame.
float frame_power(std::span<const float> samples);

/// Decodes a recording straight onto tapes, a chunk at a time. Rows outside the recording get a gain of zero.
class Chunker {
 public:
  /// Cuts the frames of `wanted` that the recording has. With `by_peak`, first reads them all to find their peak, and
  /// gives each row the gain that brings it to 1. `reader` must be at its start, and outlive the chunker.
  Chunker(AudioReader& reader, FrameRange wanted, Halo halo, bool by_peak);

  /// Appends a chunk of up to `most_frames` to `tape`, which must have room for more than the halo.
  Chunk cut(Tape& tape, std::int64_t most_frames = kEndlessFrames);

 private:
  void read(std::span<float> samples);
  float read_to(std::int64_t sample, bool find_peak);

  AudioReader& reader_;
  FrameRange rest_;
  Halo halo_;
  float gain_ = 1;
  std::int64_t samples_read_ = 0;
  std::int64_t frames_ = kEndlessFrames;  ///< Of the whole recording, once its end is found.
  std::vector<float> overlap_;            ///< The first samples of the next chunk, which the last one has read.
};

}  // namespace neume
