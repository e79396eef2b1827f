#include "infer/layout.h"

#include <algorithm>
#include <bit>

namespace neume {
namespace {

/// Half a minute and its halo. Longer tapes spend less on halos, but memory would go on growing past a minute of audio.
constexpr std::int64_t kCpuTapeRows = 1600;
/// Each lane has its own weights and activations, about 40 MB.
constexpr std::size_t kMaxCpuLanes = 8;
/// Half a minute. A shorter recording is one chunk, on all threads.
constexpr std::int64_t kOverlapFrames = 1292;
constexpr double kThreadFlopPerS = 60e9;

/// 16 MiB of samples: long enough to hide the launches, and short enough to pin quickly.
constexpr std::size_t kMaxGpuTapeRows = 4096;
constexpr std::size_t kMinGpuTapeRows = 1024;
/// One uploads, one computes and one downloads.
constexpr int kGpuLanes = 3;
constexpr std::size_t kMaxGpuWorkers = 32;
/// What the hungriest engine, LibTorch on EfficientNet, needs. A lane that needs more shrinks itself.
constexpr std::size_t kGpuBytesPerRow = 512 << 10;

}  // namespace

Layout cpu_layout(const JobSize& job, int threads) {
  // A lone recording is decoded by one thread at a time, so two lanes are enough to overlap that with the network.
  const std::size_t useful = job.frames >= kOverlapFrames && !job.two_passes ? 2 : 1;
  const int lanes = std::min(threads, static_cast<int>(std::clamp(job.recordings, useful, kMaxCpuLanes)));
  return {.workers = lanes, .lanes = lanes, .lane_threads = threads, .tape_rows = kCpuTapeRows};
}

Layout gpu_layout(const JobSize& job, int threads, int gpu, std::size_t free_bytes) {
  const int workers = std::min(threads, static_cast<int>(std::min(job.recordings + 1, kMaxGpuWorkers)));
  const int lanes = std::min(workers, kGpuLanes);
  const std::size_t rows = std::bit_floor(free_bytes / lanes / kGpuBytesPerRow);
  return {.gpu = gpu,
          .workers = workers,
          .lanes = lanes,
          .lane_threads = lanes,
          .tape_rows = static_cast<std::int64_t>(std::clamp(rows, kMinGpuTapeRows, kMaxGpuTapeRows)),
          .batched = true};
}

double cpu_seconds(const JobSize& job, double frame_flop, int threads) {
  return static_cast<double>(job.frames) * frame_flop / (kThreadFlopPerS * threads);
}

}  // namespace neume
