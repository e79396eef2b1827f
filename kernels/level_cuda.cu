#include "base/grid.h"
#include "kernels/level_cuda.h"
#include "kernels/runtime_cuda.h"
#include "kernels/warp_cuda.h"

namespace neume::cuda {
namespace {

/// A warp finds the largest magnitude of one row.
__global__ void find_peaks(const float* frames, std::size_t rows, float* peaks) {
  const std::size_t row = grid_thread() / kWarp;
  if (row >= rows) return;
  float peak = 0;
  for (int bin = lane_index(); bin < kBins; bin += kWarp) peak = fmaxf(peak, frames[row * kBins + bin]);
  peak = warp_max(peak);
  if (lane_index() == 0) peaks[row] = peak;
}

/// A warp divides one row by the largest of its own peak and those before it.
__global__ void divide_rows(float* frames, std::size_t rows, std::size_t clip_rows, const float* peaks) {
  const std::size_t row = grid_thread() / kWarp;
  if (row >= rows) return;
  const std::size_t in_clip = row % clip_rows;
  float level = kLevelFloor;
  for (int back = lane_index(); back <= kLevelPastFrames && back <= in_clip; back += kWarp) {
    level = fmaxf(level, peaks[row - back]);
  }
  level = warp_max(level);
  for (int bin = lane_index(); bin < kBins; bin += kWarp) frames[row * kBins + bin] /= level;
}

}  // namespace

void divide_by_running_level(std::span<float> frames, std::size_t clips, std::span<float> peaks, const Device& device) {
  const std::size_t rows = frames.size() / kBins;
  if (rows == 0) return;
  launch(device, find_peaks, warp_each(rows), frames.data(), rows, peaks.data());
  launch(device, divide_rows, warp_each(rows), frames.data(), rows, rows / clips, peaks.data());
}

}  // namespace neume::cuda
