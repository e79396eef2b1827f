#include <algorithm>
#include <cmath>

#include "base/grid.h"
#include "kernels/harmonic_layers_cuda.h"
#include "kernels/warp_cuda.h"

namespace neume::cuda {
namespace {

/// A short list that travels with a kernel's arguments.
struct Offsets {
  explicit Offsets(const std::vector<int>& list) : count(static_cast<int>(list.size())) {
    if (list.size() > std::size(values)) throw Error("a harmonic layer was given too many offsets");
    std::copy(list.begin(), list.end(), values);
  }

  int count;
  int values[kStackChannels] = {};
};

/// A block makes the spectrum of one row in shared memory, and then stacks it.
__global__ void stack_row(const float* frames, const __grid_constant__ Offsets shifts, int bins, float compression,
                          float scale, float* spectrum, float* stack) {
  float* compressed = shared_memory<float>();
  const std::size_t row = blockIdx.x;
  for (int bin = threadIdx.x; bin < kSpectrumChannels; bin += blockDim.x) {
    compressed[bin] = bin < kBins ? log1pf(compression * frames[row * kBins + bin]) * scale : 0;
    spectrum[row * kSpectrumChannels + bin] = compressed[bin];
  }
  __syncthreads();
  const int channel = threadIdx.x % kStackChannels, shift = shifts.values[channel];
  for (int bin = threadIdx.x / kStackChannels; bin < bins; bin += blockDim.x / kStackChannels) {
    float value = bin + shift >= 0 && bin + shift < kBins ? compressed[bin + shift] : 0;
    if (channel == kStackChannels - 1) value = static_cast<float>(bin) / bins;
    stack[(row * bins + bin) * kStackChannels + channel] = value;
  }
}

/// A warp takes one row, and a lane every 32nd bin of it. `salience` holds the scores until they are normalised.
__global__ void find_row_pitch(const float* features, const float* readout, int bins, int channels, std::size_t rows,
                               float* salience, float* pitch) {
  const std::size_t row = grid_thread() / kWarp;
  if (row >= rows) return;
  features += row * bins * channels;
  salience += row * bins;
  float top = -INFINITY;
  for (int bin = lane_index(); bin < bins; bin += kWarp) {
    float score = 0;
    for (int channel = 0; channel < channels; ++channel) score += features[bin * channels + channel] * readout[channel];
    salience[bin] = score;
    top = fmaxf(top, score);
  }
  top = warp_max(top);

  float total = 0, first_top = bins;
  for (int bin = lane_index(); bin < bins; bin += kWarp) {
    salience[bin] = expf(salience[bin] - top);
    total += salience[bin];
    if (salience[bin] == 1) first_top = fminf(first_top, bin);
  }
  total = warp_sum(total);
  const int best = static_cast<int>(-warp_max(-first_top));

  float mass = 0, moment = 0;
  for (int bin = lane_index(); bin < bins; bin += kWarp) {
    salience[bin] /= total;
    if (abs(bin - best) > kPitchRadiusBins) continue;
    mass += salience[bin];
    moment += salience[bin] * bin;
  }
  mass = warp_sum(mass);
  moment = warp_sum(moment);
  if (lane_index() < 2) pitch[2 * row + lane_index()] = lane_index() == 0 ? moment / mass : mass;
}

struct FollowArguments {
  const float *features, *stack, *salience, *pitch;
  Offsets pools, motions;
  int bins, channels, outputs;
  std::size_t rows;
};

// In both, a row before the first wraps round to one past the last.
__device__ float pooled_value(const FollowArguments& a, std::size_t row, int pool, int channel) {
  const std::size_t other = row + a.pools.values[pool];
  if (other >= a.rows) return 0;
  const bool of_features = channel < a.channels;
  const int stride = of_features ? a.channels : kStackChannels;
  const float* values = (of_features ? a.features + channel : a.stack + (channel - a.channels)) + row * a.bins * stride;
  const float* weights = a.salience + other * a.bins;
  float sum = 0;
#pragma unroll 8
  for (int bin = 0; bin < a.bins; ++bin) sum += weights[bin] * values[bin * stride];
  return sum;
}

__device__ float motion_value(const FollowArguments& a, std::size_t row, int channel) {
  if (channel == 0) return a.pitch[2 * row] / a.bins;
  if (channel == 1) return a.pitch[2 * row + 1];
  const int motion = channel / 2 - 1;
  if (motion >= a.motions.count) return 0;
  const std::size_t other = row + a.motions.values[motion];
  const float change = (other < a.rows ? a.pitch[2 * other] : 0) - a.pitch[2 * row];
  return channel % 2 == 0 ? change / (1 + fabsf(change)) : fabsf(change) / (4 + fabsf(change));
}

/// A thread computes one output.
__global__ void follow(const __grid_constant__ FollowArguments a, float* followed) {
  const std::size_t index = grid_thread(), row = index / a.outputs;
  if (row >= a.rows) return;
  const int output = index % a.outputs, pool_width = a.channels + kStackChannels, pooled = a.pools.count * pool_width;
  followed[index] = output < pooled ? pooled_value(a, row, output / pool_width, output % pool_width)
                                    : motion_value(a, row, output - pooled);
}

__global__ void join(const float* logits, const float* pitch, float* outputs, std::size_t count) {
  const std::size_t index = grid_thread(), row = index / kJoinedOutputs;
  if (index >= count) return;
  const int column = index % kJoinedOutputs;
  outputs[index] = column / 2 == 1 ? pitch[2 * row + column - 2] : logits[row * kChannelMultiple + min(column, 2)];
}

}  // namespace

void stack_harmonics(std::span<const float> frames, const StackOptions& options, std::span<float> spectrum,
                     std::span<float> stack, const Device& device) {
  launch(device, stack_row, {frames.size() / kBins, 128, kSpectrumChannels * sizeof(float)}, frames.data(),
         Offsets(options.shifts), options.bins, options.compression, 1 / std::log1p(options.compression),
         spectrum.data(), stack.data());
}

void find_pitch(std::span<const float> features, std::span<const float> readout, int bins, std::span<float> salience,
                std::span<float> pitch, const Device& device) {
  const std::size_t rows = pitch.size() / 2;
  launch(device, find_row_pitch, warp_each(rows), features.data(), readout.data(), bins,
         static_cast<int>(readout.size()), rows, salience.data(), pitch.data());
}

void follow_pitch(std::span<const float> features, std::span<const float> stack, std::span<const float> salience,
                  std::span<const float> pitch, const FollowOptions& options, std::span<float> followed,
                  const Device& device) {
  launch(device, follow, thread_each(followed.size()),
         {features.data(), stack.data(), salience.data(), pitch.data(), Offsets(options.pool_offsets),
          Offsets(options.motion_offsets), options.bins, options.channels, options.outputs(), pitch.size() / 2},
         followed.data());
}

void join_outputs(std::span<const float> logits, std::span<const float> pitch, std::span<float> outputs,
                  const Device& device) {
  launch(device, join, thread_each(outputs.size()), logits.data(), pitch.data(), outputs.data(), outputs.size());
}

}  // namespace neume::cuda
