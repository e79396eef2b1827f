#include <string>
#include <utility>

#include "kernels/plane_math_cuda.h"
#include "kernels/training_planes_cuda.h"

namespace neume::cuda {
namespace {

/// The squeezed units go in fours, padded with zeros: an array of them is [quads, windows].
using Quad = Row<4>;

/// The weights between channels and units, in either order.
struct UnitWeights {
  float* values;
  int channel_stride, unit_stride, units;

  __device__ float& at(int channel, int unit) const { return values[channel * channel_stride + unit * unit_stride]; }
  __device__ Quad quad(int channel, int quad) const {
    return row_from<4>([&](int i) { return 4 * quad + i < units ? __ldg(&at(channel, 4 * quad + i)) : 0; });
  }
};

struct Arguments {
  int windows, height, output_height, channels, quads;
  NormArrays input_norm, filter_norm;
  float *input, *input_gradient, *output, *output_gradient, *filters, *filter_gradient;
  UnitWeights squeeze, squeeze_gradient, squeeze_bias, squeeze_bias_gradient, excite, excite_gradient;
  float *excite_bias, *excite_bias_gradient;
  float *filtered, *filtered_gradient;     ///< Before their norm.
  float *means, *gates, *gate_gradient;    ///< [channels, windows]. The gradient is that before the sigmoid.
  Quad *units, *squeezed, *unit_gradient;  ///< `squeezed` is silu(units).

  __device__ int input_rows() const { return windows * height; }
  __device__ int output_rows() const { return windows * output_height; }
  __device__ float* own(float* by_window) const { return by_window + static_cast<std::size_t>(blockIdx.x) * windows; }
};

/// Gives each window a crew that has about four of its output rows for each lane.
template <typename Body>
__device__ void for_each_window(const Arguments& a, Body body) {
  for_each_crew(a.windows, a.output_height / 4, body);
}

/// The sum over units of this channel's weights times the `values` of the crew's window.
__device__ float sum_units(const Arguments& a, const Crew& crew, const UnitWeights& weights, const Quad* values) {
  float sum = 0;
  crew.share_out(a.quads, [&](int quad) {
    const Quad weight = weights.quad(blockIdx.x, quad), value = values[quad * a.windows + crew.task];
#pragma unroll
    for (int i = 0; i < 4; ++i) sum += weight.at[i] * value.at[i];
  });
  return crew.sum(sum);
}

/// Sets this channel's `gradient` to the sum over windows of `factor(window)` times the `values` of each unit.
template <typename Factor>
__device__ void sum_windows(const Arguments& a, const Quad* values, Factor factor, const UnitWeights& gradient) {
  for_each_crew(a.quads, blockDim.x / a.quads, [&](const Crew& crew) {
    Quad sums{};
    crew.share_out(a.windows, [&](int window) {
      const Quad value = values[crew.task * a.windows + window];
      sums = row_from<4>([&, scale = factor(window)](int i) { return sums.at[i] + scale * value.at[i]; });
    });
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float sum = crew.sum(sums.at[i]);
      if (crew.leads() && 4 * crew.task + i < gradient.units) gradient.at(blockIdx.x, 4 * crew.task + i) = sum;
    }
  });
}

/// Which taps of a filter meet which pixels. On these narrow maps, the outer columns may meet only padding.
template <int kSize, int kStride, int kWidth>
struct Geometry {
  static constexpr int kRadius = kSize / 2, kOutputWidth = (kWidth - 1) / kStride + 1;
  static constexpr int kFirstColumn = std::max(0, kRadius - kStride * (kOutputWidth - 1));
  static constexpr int kColumns = std::min(kSize, kWidth + kRadius) - kFirstColumn;

  /// Calls `body(input column, output column, column of the filter)`.
  template <typename Body>
  __device__ static void for_each_pair(Body body) {
#pragma unroll
    for (int x = 0; x < kWidth; ++x) {
#pragma unroll
      for (int to = 0; to < kOutputWidth; ++to) {
        if (const int across = x + kRadius - kStride * to; across >= 0 && across < kSize) body(x, to, across);
      }
    }
  }
};

/// From the input to `filtered` and `means`.
template <int kSize, int kStride, int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) filter(const __grid_constant__ Arguments a) {
  using Shape = Geometry<kSize, kStride, kWidth>;
  const auto* input = own_plane<kWidth>(a.input, a.input_rows());
  auto* filtered = own_plane<Shape::kOutputWidth>(a.filtered, a.output_rows());
  const float* taps = a.filters + blockIdx.x * kSize * kSize;
  const PlaneNorm input_norm(a.input_norm, input, a.input_rows());
  for (int row = threadIdx.x; row < a.output_rows(); row += blockDim.x) {
    const int window = row / a.output_height, top = row % a.output_height * kStride - Shape::kRadius;
    Row<Shape::kOutputWidth> sums{};
#pragma unroll
    for (int down = 0; down < kSize; ++down) {
      const int y = max(0, min(top + down, a.height - 1));
      const Row<kWidth> values = input[window * a.height + y];
      const auto pixels = row_from<kWidth>([&](int x) { return y == top + down ? silu(input_norm(values.at[x])) : 0; });
      Shape::for_each_pair(
          [&](int x, int to, int across) { sums.at[to] += __ldg(taps + down * kSize + across) * pixels.at[x]; });
    }
    filtered[row] = sums;
  }
  __syncthreads();

  const PlaneNorm filter_norm(a.filter_norm, filtered, a.output_rows());
  for_each_window(a, [&](const Crew& crew) {
    float sum = 0;
    crew.share_out(a.output_height, [&](int y) {
      const auto values = filtered[crew.task * a.output_height + y];
      for (const float value : values.at) sum += silu(filter_norm(value));
    });
    sum = crew.sum(sum);
    if (crew.leads()) a.own(a.means)[crew.task] = sum / static_cast<float>(a.output_height * Shape::kOutputWidth);
  });
}

constexpr int kSqueezeWindows = 8, kSqueezeThreads = 512, kSqueezeParts = kSqueezeThreads / kSqueezeWindows;

/// The one step across channels: from `means` to `units`, or from `gate_gradient` to `unit_gradient`. A block takes a
/// quad of a few windows.
template <Pass kPass>
__global__ void __launch_bounds__(kSqueezeThreads, 2) squeeze(const __grid_constant__ Arguments a) {
  const UnitWeights& weights = kPass == Pass::kForward ? a.squeeze : a.excite;
  const float* values = kPass == Pass::kForward ? a.means : a.gate_gradient;
  const int quad = blockIdx.x % a.quads, first_window = blockIdx.x / a.quads * kSqueezeWindows;
  const int window = min(first_window + static_cast<int>(threadIdx.x) % kSqueezeWindows, a.windows - 1);
  Quad sums{};
#pragma unroll 6
  for (int channel = threadIdx.x / kSqueezeWindows; channel < a.channels; channel += kSqueezeParts) {
    const Quad weight = weights.quad(channel, quad);
    const float value = values[static_cast<std::size_t>(channel) * a.windows + window];
    sums = row_from<4>([&](int i) { return sums.at[i] + weight.at[i] * value; });
  }
  shared_memory<Quad>()[threadIdx.x] = sums;
  __syncthreads();
  if (threadIdx.x >= 4 * kSqueezeWindows || first_window + threadIdx.x / 4 >= a.windows) return;
  float sum = 0;
#pragma unroll
  for (int part = 0; part < kSqueezeParts; ++part)
    sum += shared_memory<float>()[part * 4 * kSqueezeWindows + threadIdx.x];
  const int index = quad * a.windows + first_window + threadIdx.x / 4, i = threadIdx.x % 4;
  if constexpr (kPass == Pass::kForward) {
    if (4 * quad + i < weights.units) sum += a.squeeze_bias.at(0, 4 * quad + i);
    a.units[index].at[i] = sum;
    a.squeezed[index].at[i] = silu(sum);
  } else {
    a.unit_gradient[index].at[i] = sum * silu_slope(a.units[index].at[i]);
  }
}

/// From `squeezed` to `gates` and the output.
template <int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) gate(const __grid_constant__ Arguments a) {
  const auto* __restrict__ filtered = own_plane<kWidth>(a.filtered, a.output_rows());
  auto* __restrict__ output = own_plane<kWidth>(a.output, a.output_rows());
  const PlaneNorm norm(a.filter_norm);
  for_each_window(a, [&](const Crew& crew) {
    const float gate = sigmoid(a.excite_bias[blockIdx.x] + sum_units(a, crew, a.excite, a.squeezed));
    if (crew.leads()) a.own(a.gates)[crew.task] = gate;
    crew.share_out(a.output_height, [&](int y) {
      const int row = crew.task * a.output_height + y;
      output[row] = row_from<kWidth>([&, values = filtered[row]](int x) { return silu(norm(values.at[x])) * gate; });
    });
  });
}

/// From the output's gradient to `gate_gradient` and those of the excitation.
template <int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) gate_backward(const __grid_constant__ Arguments a) {
  const auto* filtered = own_plane<kWidth>(a.filtered, a.output_rows());
  const auto* of_output = own_plane<kWidth>(a.output_gradient, a.output_rows());
  float* of_gates = a.own(a.gate_gradient);
  const PlaneNorm norm(a.filter_norm);
  float of_bias[1] = {};
  for_each_window(a, [&](const Crew& crew) {
    const float gate = a.own(a.gates)[crew.task];
    float sum = 0;
    crew.share_out(a.output_height, [&](int y) {
      const auto values = filtered[crew.task * a.output_height + y],
                 gradient = of_output[crew.task * a.output_height + y];
#pragma unroll
      for (int x = 0; x < kWidth; ++x) sum += gradient.at[x] * silu(norm(values.at[x]));
    });
    sum = crew.sum(sum) * gate * (1 - gate);
    if (crew.leads()) of_bias[0] += of_gates[crew.task] = sum;
  });
  const float total = BlockSums(of_bias)[0];
  if (threadIdx.x == 0) a.excite_bias_gradient[blockIdx.x] = total;
  sum_windows(a, a.squeezed, [&](int window) { return of_gates[window]; }, a.excite_gradient);
}

/// From the gradients of the output and the units to `filtered_gradient` and those of the squeeze.
template <int kWidth>
__device__ void find_filtered_gradient(const Arguments& a) {
  sum_windows(a, a.unit_gradient, [&](int window) { return a.own(a.means)[window]; }, a.squeeze_gradient);
  if (blockIdx.x == 0) sum_windows(a, a.unit_gradient, [](int) { return 1.0F; }, a.squeeze_bias_gradient);

  const auto* filtered = own_plane<kWidth>(a.filtered, a.output_rows());
  const auto* of_output = own_plane<kWidth>(a.output_gradient, a.output_rows());
  auto* gradient = own_plane<kWidth>(a.filtered_gradient, a.output_rows());
  PlaneNorm norm(a.filter_norm);
  for_each_window(a, [&](const Crew& crew) {
    const float gate = a.own(a.gates)[crew.task];
    const float by_mean = sum_units(a, crew, a.squeeze, a.unit_gradient) / static_cast<float>(a.output_height * kWidth);
    crew.share_out(a.output_height, [&](int y) {
      const int row = crew.task * a.output_height + y;
      gradient[row] = row_from<kWidth>([&, values = filtered[row], given = of_output[row]](int x) {
        return norm.note_gradient(values.at[x], (given.at[x] * gate + by_mean) * silu_slope(norm(values.at[x])));
      });
    });
  });
  norm.finish_backward(filtered, gradient, a.output_rows());
}

/// The rest of the way back. A thread takes `kStride` input rows, so that it knows their taps when it is compiled.
template <int kSize, int kStride, int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) filter_backward(const __grid_constant__ Arguments a) {
  using Shape = Geometry<kSize, kStride, kWidth>;
  find_filtered_gradient<Shape::kOutputWidth>(a);
  __syncthreads();

  const auto* of_filtered = own_plane<Shape::kOutputWidth>(a.filtered_gradient, a.output_rows());
  const auto* input = own_plane<kWidth>(a.input, a.input_rows());
  auto* gradient = own_plane<kWidth>(a.input_gradient, a.input_rows());
  const float* taps = a.filters + blockIdx.x * kSize * kSize;
  PlaneNorm norm(a.input_norm);
  float of_taps[kSize * Shape::kColumns] = {};
  for (int output_row = threadIdx.x; output_row < a.output_rows(); output_row += blockDim.x) {
    const int window = output_row / a.output_height, own_y = output_row % a.output_height;
#pragma unroll
    for (int phase = 0; phase < kStride; ++phase) {
      if (own_y * kStride + phase >= a.height) break;
      const int row = window * a.height + own_y * kStride + phase;
      const Row<kWidth> values = input[row];
      const auto pixels = row_from<kWidth>([&](int x) { return silu(norm(values.at[x])); });
      Row<kWidth> sums{};
#pragma unroll
      for (int down = (phase + Shape::kRadius) % kStride; down < kSize; down += kStride) {
        const int wanted = own_y + (phase + Shape::kRadius - down) / kStride;
        const int y = max(0, min(wanted, a.output_height - 1));
        const auto given = of_filtered[window * a.output_height + y];
        Shape::for_each_pair([&](int x, int to, int across) {
          const float part = y == wanted ? given.at[to] : 0;
          sums.at[x] += __ldg(taps + down * kSize + across) * part;
          of_taps[down * Shape::kColumns + across - Shape::kFirstColumn] += pixels.at[x] * part;
        });
      }
      gradient[row] = row_from<kWidth>(
          [&](int x) { return norm.note_gradient(values.at[x], sums.at[x] * silu_slope(norm(values.at[x]))); });
    }
  }
  const BlockSums sums(of_taps);
  for (int tap = warp_index(); tap < kSize * kSize; tap += blockDim.x / kWarp) {
    const int column = tap % kSize - Shape::kFirstColumn;
    const float sum = column >= 0 && column < Shape::kColumns ? sums[tap / kSize * Shape::kColumns + column] : 0;
    if (lane_index() == 0) a.filter_gradient[blockIdx.x * kSize * kSize + tap] = sum;
  }
  norm.finish_backward(input, gradient, a.input_rows());
}

struct Variant {
  using Kernel = void (*)(Arguments);

  std::size_t size, stride, width;
  Kernel filter, gate, gate_backward, filter_backward;
};

template <int kSize, int kStride, int kWidth>
Variant variant() {
  constexpr int kOutputWidth = Geometry<kSize, kStride, kWidth>::kOutputWidth;
  return {kSize,
          kStride,
          kWidth,
          filter<kSize, kStride, kWidth>,
          gate<kOutputWidth>,
          gate_backward<kOutputWidth>,
          filter_backward<kSize, kStride, kWidth>};
}

Variant find_variant(const GatedFilter& layer) {
  for (const Variant& known :
       {variant<3, 1, 6>(), variant<3, 2, 6>(), variant<3, 1, 3>(), variant<5, 2, 3>(), variant<5, 1, 2>(),
        variant<3, 2, 2>(), variant<3, 1, 1>(), variant<5, 1, 1>(), variant<5, 2, 1>()}) {
    if (known.size == layer.size && known.stride == layer.stride && known.width == layer.width) return known;
  }
  throw Error("the GPU cannot train a filter of size " + std::to_string(layer.size) + " and stride " +
              std::to_string(layer.stride) + " on a map of width " + std::to_string(layer.width));
}

/// The sizes of the arrays in `GatedFilter::kept`, each of which starts at a whole `Quad`.
struct KeptSizes {
  explicit KeptSizes(const GatedFilter& layer)
      : planes(round_up(layer.channels * layer.windows * layer.output_height() * layer.output_width(), 4)),
        by_channel(round_up(layer.channels * layer.windows, 4)),
        by_unit(round_up(layer.units, 4) * layer.windows) {}

  std::size_t planes, by_channel, by_unit;
};

Arguments arguments_of(const GatedFilter& layer) {
  const int channels = static_cast<int>(layer.channels), units = static_cast<int>(layer.units);
  const auto by_unit = [&](std::span<float> array) { return UnitWeights{array.data(), 1, channels, units}; };
  const auto by_channel = [&](std::span<float> array) { return UnitWeights{array.data(), units, 1, units}; };
  const auto as_bias = [&](std::span<float> array) { return UnitWeights{array.data(), 0, 1, units}; };
  const KeptSizes sizes(layer);
  float* unused = layer.kept.data();
  const auto take = [&](std::size_t size) { return std::exchange(unused, unused + size); };
  const auto take_quads = [&] { return reinterpret_cast<Quad*>(take(sizes.by_unit)); };
  return {.windows = static_cast<int>(layer.windows),
          .height = static_cast<int>(layer.height),
          .output_height = static_cast<int>(layer.output_height()),
          .channels = channels,
          .quads = groups_of(units, 4),
          .input_norm = NormArrays(layer.input_norm),
          .filter_norm = NormArrays(layer.filter_norm),
          .input = layer.input.values.data(),
          .input_gradient = layer.input.gradient.data(),
          .output = layer.output.values.data(),
          .output_gradient = layer.output.gradient.data(),
          .filters = layer.filter_weights.values.data(),
          .filter_gradient = layer.filter_weights.gradient.data(),
          .squeeze = by_unit(layer.squeeze_weights.values),
          .squeeze_gradient = by_unit(layer.squeeze_weights.gradient),
          .squeeze_bias = as_bias(layer.squeeze_bias.values),
          .squeeze_bias_gradient = as_bias(layer.squeeze_bias.gradient),
          .excite = by_channel(layer.excite_weights.values),
          .excite_gradient = by_channel(layer.excite_weights.gradient),
          .excite_bias = layer.excite_bias.values.data(),
          .excite_bias_gradient = layer.excite_bias.gradient.data(),
          .filtered = take(sizes.planes),
          .filtered_gradient = take(sizes.planes),
          .means = take(sizes.by_channel),
          .gates = take(sizes.by_channel),
          .gate_gradient = take(sizes.by_channel),
          .units = take_quads(),
          .squeezed = take_quads(),
          .unit_gradient = take_quads()};
}

}  // namespace

std::size_t kept_size(const GatedFilter& layer) {
  const KeptSizes sizes(layer);
  return 2 * sizes.planes + 3 * sizes.by_channel + 3 * sizes.by_unit;
}

void run_layer(const GatedFilter& layer, Pass pass, const Device& device) {
  const Variant kernels = find_variant(layer);
  const Arguments a = arguments_of(layer);
  const Grid planes = block_each_plane(device, layer.channels, layer.windows * layer.output_height());
  const Grid quads{a.quads * groups_of(layer.windows, kSqueezeWindows), kSqueezeThreads,
                   kSqueezeThreads * sizeof(Quad)};
  const bool forward = pass == Pass::kForward;
  launch(device, forward ? kernels.filter : kernels.gate_backward, planes, a);
  launch(device, forward ? squeeze<Pass::kForward> : squeeze<Pass::kBackward>, quads, a);
  launch(device, forward ? kernels.gate : kernels.filter_backward, planes, a);
}

}  // namespace neume::cuda
