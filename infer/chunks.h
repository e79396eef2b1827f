#pragma once

#include <cstdint>
#include <limits>

#include "infer/frame_model.h"

/// The arithmetic of cutting a recording into chunks that need nothing from each other.
namespace neume {

inline constexpr std::int64_t kEndlessFrames = std::numeric_limits<std::int64_t>::max() / (1 << 20);

/// What resampling must keep: just above the CQT's top bin.
inline constexpr int kCqtNeededHz = 8500;

/// Frames from `begin` up to, but not including, `end`.
struct FrameRange {
  std::int64_t begin = 0, end = kEndlessFrames;

  std::int64_t size() const { return end - begin; }
  bool operator==(const FrameRange&) const = default;
};

/// The hops of audio that a chunk carries on each side of its frames, so that they come out as in the whole recording.
struct Halo {
  std::int64_t before = 0, after = 0;

  std::int64_t total() const { return before + after; }
};

Halo halo_for(const Context& context, bool running_level);

/// The frames whose notes lie within [start_s, end_s]. Throws a `UsageError` unless 0 <= start_s < end_s.
FrameRange frames_between(double start_s, double end_s);

/// The size of the chunk that starts `done` frames into a recording that is `expected` to have so many. Chunks have
/// `most` frames, but the last round of them is split equally among `lanes`, so that those finish together.
std::int64_t next_chunk_frames(std::int64_t done, std::int64_t expected, std::int64_t most, int lanes);

}  // namespace neume
