#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/training_layers.h"
#include "kernels/warp_cuda.h"

/// What a block of threads does together to the plane of its channel, `blockIdx.x`. For .cu files only.
namespace neume::cuda {

inline constexpr int kMaxPlaneThreads = 1024;
/// The most numbers in one `BlockSums`.
inline constexpr int kMaxBlockSums = 25;

/// As many threads for each channel as its `rows` can use, but so few that all blocks run at once.
inline Grid block_each_plane(const Device& device, std::size_t channels, std::size_t rows) {
  const std::size_t sharers = groups_of(channels, attribute(device, cudaDevAttrMultiProcessorCount));
  const std::size_t warps = std::min(groups_of(rows, kWarp), kMaxPlaneThreads / kWarp / sharers);
  return {channels, std::max(2, static_cast<int>(warps)) * kWarp, kMaxBlockSums * kWarp * sizeof(float)};
}

/// Neighbouring values, which a thread moves with as few instructions as their number allows.
template <int kWidth>
struct alignas(kWidth % 4 == 0   ? 16
               : kWidth % 2 == 0 ? 8
                                 : 4) Row {
  float at[kWidth];
};

template <int kWidth, typename Value>
__device__ Row<kWidth> row_from(Value value) {
  Row<kWidth> row;
#pragma unroll
  for (int x = 0; x < kWidth; ++x) row.at[x] = value(x);
  return row;
}

template <int kWidth>
__device__ Row<kWidth>* own_plane(float* planes, int rows) {
  return reinterpret_cast<Row<kWidth>*>(planes) + static_cast<std::size_t>(blockIdx.x) * rows;
}

/// Calls `use(row, first[row], second[row])` for each row, with several reads under way at once.
template <int kWidth, typename Use>
__device__ void for_each_row(int rows, const Row<kWidth>* first, const Row<kWidth>* second, Use use) {
  constexpr int kAhead = kWidth > 3 ? 2 : 4;
  const int step = blockDim.x;
  for (int start = threadIdx.x; start < rows; start += kAhead * step) {
    Row<kWidth> firsts[kAhead], seconds[kAhead];
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      const int row = start + i * step < rows ? start + i * step : start;
      firsts[i] = first[row];
      seconds[i] = second[row];
    }
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      if (start + i * step < rows) use(start + i * step, firsts[i], seconds[i]);
    }
  }
}

/// Adds up each of some numbers over the block, whose writes so far every thread then sees. Valid until the next one.
class BlockSums {
 public:
  template <int kCount>
  __device__ explicit BlockSums(const float (&parts)[kCount]) {
    static_assert(kCount <= kMaxBlockSums);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float sum = warp_sum(parts[i]);
      if (lane_index() == 0) of_warps_[i * kWarp + threadIdx.x / kWarp] = sum;
    }
    __syncthreads();
  }

  /// A whole warp must ask at once.
  __device__ float operator[](int i) const {
    return warp_sum(lane_index() < blockDim.x / kWarp ? of_warps_[i * kWarp + lane_index()] : 0);
  }

 private:
  float* of_warps_ = shared_memory<float>();
};

/// Neighbouring lanes that share one task. The lanes that are left without a task have nothing to share out.
struct Crew {
  int task, lane, size;
  bool busy;

  __device__ bool leads() const { return busy && lane == 0; }

  template <typename Body>
  __device__ void share_out(int count, Body body) const {
#pragma unroll 4
    for (int i = busy ? lane : count; i < count; i += size) body(i);
  }

  __device__ float sum(float part) const {
    for (int step = size / 2; step > 0; step /= 2) part += __shfl_xor_sync(kAllLanes, part, step);
    return part;
  }
};

/// Gives each task a crew of up to `most_lanes`.
template <typename Body>
__device__ void for_each_crew(int tasks, int most_lanes, Body body) {
  const int shift = 31 - __clz(max(1, min(most_lanes, kWarp))), size = 1 << shift;
  for (int first = 0; first < tasks; first += blockDim.x >> shift) {
    const int task = first + (threadIdx.x >> shift);
    body(Crew{min(task, tasks - 1), static_cast<int>(threadIdx.x) & (size - 1), size, task < tasks});
  }
}

__device__ inline float silu_slope(float x) {
  const float gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

/// A `BatchNorm` as a kernel's argument.
struct NormArrays {
  explicit NormArrays(const BatchNorm& norm)
      : weight(norm.weight.values.data()),
        bias(norm.bias.values.data()),
        weight_gradient(norm.weight.gradient.data()),
        bias_gradient(norm.bias.gradient.data()),
        running_mean(norm.running_mean.data()),
        running_variance(norm.running_variance.data()),
        kept(norm.kept.data()),
        batches(norm.batches),
        momentum(static_cast<float>(norm.momentum)),
        epsilon(static_cast<float>(norm.epsilon)),
        frozen(norm.frozen) {}

  float *weight, *bias, *weight_gradient, *bias_gradient, *running_mean, *running_variance, *kept;
  std::int64_t* batches;
  float momentum, epsilon;
  bool frozen;
};

/// The batch norm of the block's channel.
class PlaneNorm {
 public:
  /// As the forward pass left it.
  __device__ explicit PlaneNorm(const NormArrays& arrays)
      : arrays_(arrays), mean_(arrays.kept[2 * blockIdx.x]), scale_(arrays.kept[2 * blockIdx.x + 1]) {}

  /// Fits it to `plane`, and moves the running statistics.
  template <int kWidth>
  __device__ PlaneNorm(const NormArrays& arrays, const Row<kWidth>* plane, int rows) : arrays_(arrays) {
    const int channel = blockIdx.x;
    float variance = 0;
    if (arrays.frozen) {
      mean_ = arrays.running_mean[channel];
      variance = arrays.running_variance[channel];
    } else {
      const float count = static_cast<float>(rows) * kWidth;
      // Distances from a middling value keep a small variance that lies around a large mean.
      const float origin = warp_sum(plane[static_cast<std::size_t>(rows) * lane_index() / kWarp].at[0]) / kWarp;
      float parts[2] = {};
      for_each_row(rows, plane, plane, [&](int, const Row<kWidth>& row, const Row<kWidth>&) {
        for (const float value : row.at) parts[0] += value - origin, parts[1] += (value - origin) * (value - origin);
      });
      const BlockSums sums(parts);
      const float distance = sums[0] / count;
      mean_ = origin + distance;
      variance = fmaxf(0, sums[1] / count - distance * distance);
      if (threadIdx.x == 0) {
        const auto follow = [&](float& running, float value) { running += arrays.momentum * (value - running); };
        follow(arrays.running_mean[channel], mean_);
        follow(arrays.running_variance[channel], variance * count / (count - 1));
        if (channel == 0) ++*arrays.batches;
      }
    }
    scale_ = rsqrtf(variance + arrays.epsilon);
    if (threadIdx.x == 0) arrays.kept[2 * channel] = mean_, arrays.kept[2 * channel + 1] = scale_;
  }

  __device__ float operator()(float input) const { return standard(input) * weight_ + bias_; }

  /// Counts the `gradient` of what this norm made of `input`, and returns it. `finish_backward` comes after the last.
  __device__ float note_gradient(float input, float gradient) {
    parts_[0] += gradient;
    parts_[1] += gradient * standard(input);
    return gradient;
  }

  /// Turns `gradient`, which holds those noted, into that of `plane`, and writes the norm's own.
  template <int kWidth>
  __device__ void finish_backward(const Row<kWidth>* plane, Row<kWidth>* gradient, int rows) const {
    const BlockSums sums(parts_);
    const float of_bias = sums[0], of_weight = sums[1];
    if (threadIdx.x == 0) arrays_.bias_gradient[blockIdx.x] = of_bias, arrays_.weight_gradient[blockIdx.x] = of_weight;
    const float share = arrays_.frozen ? 0 : 1 / (static_cast<float>(rows) * kWidth);
    for_each_row(rows, plane, gradient, [&](int row, const Row<kWidth>& input, const Row<kWidth>& noted) {
      gradient[row] = row_from<kWidth>([&](int x) {
        return weight_ * scale_ * (noted.at[x] - share * (of_bias + standard(input.at[x]) * of_weight));
      });
    });
  }

 private:
  __device__ float standard(float input) const { return (input - mean_) * scale_; }

  const NormArrays& arrays_;
  float weight_ = arrays_.weight[blockIdx.x], bias_ = arrays_.bias[blockIdx.x];
  float mean_ = 0, scale_ = 0;
  float parts_[2] = {};
};

}  // namespace neume::cuda
