#include "kernels/tile_cuda.h"

#include <cmath>
#include <vector>

#include "base/error.h"

namespace neume::cuda {

__half to_half(float value) {
  constexpr float kLargestHalf = 65504;
  if (std::abs(value) > kLargestHalf) fail("a weight of {} is too large for fp16; use --precision fp32", value);
  return __float2half_rn(value);
}

TiledWeights::TiledWeights(const Device& device, int inputs, const std::function<float(int, int)>& weight,
                           std::span<const float> bias, float scale)
    : steps_(groups_of(inputs, kTileSide)), groups_(groups_of(static_cast<int>(bias.size()), kTileSide)) {
  const int outputs = static_cast<int>(bias.size()), padded_groups = groups_ + kSpareGroups;
  const auto half_at = [&](int output, int input) {
    return to_half(output < outputs && input < inputs ? scale * weight(output, input) : 0);
  };
  std::vector<Tile> tiles(static_cast<std::size_t>(steps_) * padded_groups * kWarp);
  for (int group = 0; group < padded_groups; ++group) {
    for (int step = 0; step < steps_; ++step) {
      for (int lane = 0; lane < kWarp; ++lane) {
        Tile& tile = tiles[(step * padded_groups + group) * kWarp + lane];
        for (int i = 0; i < 4; ++i) {
          // This order of outputs makes the products come out as a `Tile`.
          const int row = lane / 4, output = group * kTileSide + row / 2 * 4 + i / 2 * 2 + row % 2;
          const int input = step * kTileSide + lane % 4 * 4 + i % 2 * 2;
          tile.pairs[i] = __half2(half_at(output, input), half_at(output, input + 1));
        }
      }
    }
  }
  weights_ = Buffer<Tile>(device, tiles);

  const auto bias_at = [&](int output) { return output < outputs ? scale * bias[output] : 0; };
  std::vector<float4> fours;
  for (int i = 0; i < padded_groups * kTileSide; i += 4) {
    fours.push_back({bias_at(i), bias_at(i + 1), bias_at(i + 2), bias_at(i + 3)});
  }
  bias_ = Buffer<float4>(device, fours);
}

TiledWeights::TiledWeights(const Device& device, std::span<const float> weights, std::span<const float> bias,
                           float scale)
    : TiledWeights(
          device, static_cast<int>(weights.size() / bias.size()),
          [weights, inputs = weights.size() / bias.size()](int output, int input) {
            return weights[output * inputs + input];
          },
          bias, scale) {}

}  // namespace neume::cuda
