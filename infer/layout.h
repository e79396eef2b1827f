#pragma once

#include <cstddef>
#include <cstdint>

namespace neume {

/// What is known of a job before it starts.
struct JobSize {
  std::size_t recordings = 0;
  std::int64_t frames = 0;  ///< Of all of them; it may be a guess.
  bool two_passes = false;  ///< Then a recording is decoded before its first chunk is cut.
};

/// How a job is spread over the machine. A worker is a thread with a tape: it decodes onto the tape, borrows a lane to
/// run it, and hands the results on. So while some workers compute the others decode, and the tapes bound the memory.
struct Layout {
  int gpu = -1;  ///< Its number, or -1 for the CPU.
  int workers = 1;
  int lanes = 1;
  int lane_threads = 1;  ///< Of all lanes together, counting the workers that are in them.
  std::int64_t tape_rows = 0;
  /// Whether a tape is filled from many recordings, and copied to its lane. Otherwise it holds one chunk, and no time
  /// goes to gaps or padding.
  bool batched = false;

  int threads_of(int lane) const { return (lane_threads + lanes - 1 - lane) / lanes; }
  bool operator==(const Layout&) const = default;
};

/// At most `threads` are ever busy.
Layout cpu_layout(const JobSize& job, int threads);
Layout gpu_layout(const JobSize& job, int threads, int gpu, std::size_t free_bytes);

/// Roughly how long the network would take on the CPU.
double cpu_seconds(const JobSize& job, double frame_flop, int threads);

}  // namespace neume
