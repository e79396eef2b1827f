#include <cstdint>

#include "kernels/harmonic_layers_cuda.h"
#include "kernels/plain_convolution_cuda.h"
#include "kernels/tile_math_cuda.h"

namespace neume::cuda {
namespace {

constexpr int kWarpTiles = 2;

struct Arguments {
  Taps taps;
  TiledLinear layer;  ///< Its inputs are [row taps, bin taps, channels].
  int channel_steps;
  bool relu;
  const float4 *input, *residual;
  float4* output;
  std::int64_t positions;  ///< rows * bins
};

/// An implicit matrix product. A warp computes `kGroups` groups of outputs at `kWarpTiles * 16` neighbouring positions,
/// and rounds its input to fp16 as it reads it.
template <int kGroups>
__global__ void __launch_bounds__(256) convolve(const __grid_constant__ Arguments a) {
  const int columns = groups_of(a.layer.groups, kGroups);
  const std::size_t warp = static_cast<std::size_t>(blockIdx.x) * (blockDim.x / kWarp) + warp_index();
  const std::int64_t first = warp / columns * kWarpTiles * kTileSide;
  if (first >= a.positions) return;
  // This lane's positions are 8 apart.
  const std::int64_t position = first + lane_index() / 4;
  const int quarter = lane_index() % 4, first_bin = position % a.taps.bins;
  int bins[2 * kWarpTiles];
#pragma unroll
  for (int i = 0; i < 2 * kWarpTiles; ++i) bins[i] = (first_bin + 8 * i) % a.taps.bins;

  Products<kWarpTiles, kGroups> products(a.layer, warp % columns * kGroups);
  int first_step = 0;
  for (int row_tap = 0; row_tap < a.taps.row_taps; ++row_tap) {
    for (int shift = -(a.taps.bin_taps / 2); shift <= a.taps.bin_taps / 2; ++shift) {
      const std::int64_t from = position + a.taps.row_offsets[row_tap] * a.taps.bins + shift;
      const auto read = [&](int step, int i) {
        const std::int64_t at = from + 8 * i;
        const bool inside = at >= 0 && at < a.positions && bins[i] + shift >= 0 && bins[i] + shift < a.taps.bins;
        return inside ? __ldg(a.input + (at * a.channel_steps + step) * 4 + quarter) : float4{};
      };
      products.template add<1>(first_step, a.channel_steps, [&](int step, int t) {
        return narrow(from_rows(read(step, 2 * t), read(step, 2 * t + 1)));
      });
      first_step += a.channel_steps;
    }
  }
  products.for_each([&](int t, int group, Sums sums) {
    if (a.relu) sums = transformed(sums, [](float sum) { return fmaxf(sum, 0); });
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const std::int64_t at = position + 8 * (2 * t + row), index = (at * a.layer.groups + group) * 4 + quarter;
      if (at >= a.positions) break;
      const float4 value = row_of(sums, row), added = a.residual != nullptr ? __ldg(a.residual + index) : float4{};
      a.output[index] = {value.x + added.x, value.y + added.y, value.z + added.z, value.w + added.w};
    }
  });
}

template <typename Four, typename Float>
Four* in_fours(std::span<Float> values) {
  if (values.empty()) return nullptr;
  if (reinterpret_cast<std::uintptr_t>(values.data()) % sizeof(Four) != 0) {
    throw Error("Convolution: on a GPU, arrays must start at a multiple of 16 bytes");
  }
  return reinterpret_cast<Four*>(values.data());
}

TiledWeights taps_first(const ConvolutionWeights& layer, const Device& device) {
  const int taps = static_cast<int>(layer.row_offsets.size()) * layer.bin_taps;
  const auto weight = [&](int output, int input) {
    return layer.weights[(output * layer.inputs + input % layer.inputs) * taps + input / layer.inputs];
  };
  return {device, taps * layer.inputs, weight, layer.bias};
}

class TiledConvolution : public Convolution {
 public:
  TiledConvolution(const ConvolutionWeights& weights, const Device& device)
      : device_(device),
        taps_(weights),
        inputs_(weights.inputs),
        relu_(weights.relu),
        weights_(taps_first(weights, device)) {}

  void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const override {
    const TiledLinear layer = weights_.view();
    const std::size_t positions = input.size() / inputs_;
    const auto run_with = [&](auto kernel, int groups) {
      launch(device_, kernel, warp_each(groups_of(positions, kWarpTiles * kTileSide) * groups_of(layer.groups, groups)),
             {taps_, layer, inputs_ / kTileSide, relu_, in_fours<const float4>(input), in_fours<const float4>(residual),
              in_fours<float4>(output), static_cast<std::int64_t>(positions)});
    };
    if (layer.groups == 1) return run_with(convolve<1>, 1);
    if (layer.groups == 2) return run_with(convolve<2>, 2);
    run_with(convolve<3>, 3);
  }

 private:
  Device device_;
  Taps taps_;
  int inputs_;
  bool relu_;
  TiledWeights weights_;
};

class Fp32Convolution : public Convolution {
 public:
  Fp32Convolution(const ConvolutionWeights& weights, const Device& device)
      : row_values_(static_cast<std::size_t>(weights.bins) * weights.inputs),
        plain_(weights, weights.relu ? Activation::kRelu : Activation::kNone, device) {}

  void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const override {
    plain_.run(input.data(), nullptr, residual.empty() ? nullptr : residual.data(), output.data(),
               input.size() / row_values_);
  }

 private:
  std::size_t row_values_;
  PlainConvolution plain_;
};

}  // namespace

std::unique_ptr<Convolution> make_convolution(const ConvolutionWeights& weights, const Device& device,
                                              Precision precision) {
  if (precision == Precision::kFloat32) return std::make_unique<Fp32Convolution>(weights, device);
  return std::make_unique<TiledConvolution>(weights, device);
}

}  // namespace neume::cuda
