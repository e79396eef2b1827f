#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <functional>
#include <span>

#include "kernels/runtime_cuda.h"

/// Matrices cut into the tiles that tensor cores multiply: 16 rows by 16 channels, spread over the lanes of a warp.
namespace neume::cuda {

inline constexpr int kTileSide = 16;

/// What one lane holds of a tile. Lane `l` has rows `l / 4` and `l / 4 + 8`, and the four channels from `4 * (l % 4)`.
/// Pair `i` is in the second of those rows if `i` is odd, and has the last two of those channels if `i >= 2`.
/// In memory a tile is the shares of lanes 0 to 31 in order, so a warp moves it with one instruction.
struct alignas(16) Tile {
  __half2 pairs[4];
};

/// A kernel may multiply this many tiles of outputs past the last, and drop the results.
inline constexpr int kSpareGroups = 3;

/// A linear layer as a kernel sees it. A step is 16 inputs, and a group is 16 outputs.
struct TiledLinear {
  const Tile* weights = nullptr;  ///< [steps, groups + kSpareGroups, kWarp], in the order that `add_product` takes.
  const float4* bias = nullptr;   ///< [groups + kSpareGroups, 4]
  int steps = 0, groups = 0;
};

/// Throws an `Error` if `value` is too large for fp16.
__half to_half(float value);

/// Owns the fp16 weights of a `TiledLinear`, padded with zeros.
class TiledWeights {
 public:
  /// `weight(output, input)` and `bias` [outputs] are both multiplied by `scale`.
  TiledWeights(const Device& device, int inputs, const std::function<float(int, int)>& weight,
               std::span<const float> bias, float scale = 1);
  /// `weights` is [outputs, inputs].
  TiledWeights(const Device& device, std::span<const float> weights, std::span<const float> bias, float scale = 1);

  TiledLinear view() const { return {weights_.data(), bias_.data(), steps_, groups_}; }

 private:
  int steps_, groups_;
  Buffer<Tile> weights_;
  Buffer<float4> bias_;
};

}  // namespace neume::cuda
