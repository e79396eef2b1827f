#include "infer/chunks.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "kernels/cqt.h"
#include "kernels/level.h"

namespace neume {
namespace {

std::int64_t divide_up(std::int64_t value, std::int64_t by) { return (value + by - 1) / by; }

std::int64_t to_frame(double position) { return static_cast<std::int64_t>(std::min<double>(position, kEndlessFrames)); }

}  // namespace

Halo halo_for(const Context& context, bool running_level) {
  return {Cqt::kReachFrames + (running_level ? kLevelPastFrames : 0) + context.past,
          context.future + Cqt::kReachFrames};
}

FrameRange frames_between(double start_s, double end_s) {
  if (!std::isfinite(start_s) || start_s < 0) fail<UsageError>("start is {}; use 0 or more seconds", start_s);
  if (!(end_s > start_s)) fail<UsageError>("end is {}; use a time after the start, {} s", end_s, start_s);
  // The last note may run to half a frame past the last frame's centre.
  const std::int64_t begin = to_frame(std::ceil(start_s / kFrameS));
  return {begin, std::max(begin + 1, to_frame(std::round(end_s / kFrameS)))};
}

std::int64_t next_chunk_frames(std::int64_t done, std::int64_t expected, std::int64_t most, int lanes) {
  const std::int64_t last_round = (expected - 1) / (most * lanes) * (most * lanes);
  if (lanes == 1 || done < last_round || done >= expected) return most;
  return divide_up(expected - last_round, lanes);
}

}  // namespace neume
