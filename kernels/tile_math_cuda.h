#pragma once

#include "kernels/instructions_cuda.h"
#include "kernels/tile_cuda.h"
#include "kernels/warp_cuda.h"

/// Arithmetic on tiles, which a whole warp does together. For .cu files only.
namespace neume::cuda {

/// A `Tile` in fp32.
struct alignas(16) Sums {
  float2 pairs[4];
};

/// This lane's share of the tile `index` of `tiles`.
template <typename T>
__device__ T* share_of(T* tiles, std::size_t index) {
  return tiles + index * kWarp + lane_index();
}

/// Reads memory that the running kernel does not write.
__device__ inline Tile load(const Tile* from) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
  Tile tile;
  memcpy(static_cast<void*>(&tile), &words, sizeof(tile));
  return tile;
}

__device__ inline void store(Tile* to, const Tile& tile) {
  *reinterpret_cast<uint4*>(to) = {bits_of(tile.pairs[0]), bits_of(tile.pairs[1]), bits_of(tile.pairs[2]),
                                   bits_of(tile.pairs[3])};
}

/// The `Tile` or `Sums` whose pair `i` is `pair(i)`.
template <typename Result = Tile, typename Pair>
__device__ Result each_pair(Pair pair) {
  return {{pair(0), pair(1), pair(2), pair(3)}};
}

__device__ inline Tile zero_tile() {
  return each_pair([](int) { return __float2half2_rn(0); });
}

__device__ inline Tile operator+(const Tile& a, const Tile& b) {
  return each_pair([&](int i) { return __hadd2(a.pairs[i], b.pairs[i]); });
}

__device__ inline Tile operator*(const Tile& a, const Tile& b) {
  return each_pair([&](int i) { return __hmul2(a.pairs[i], b.pairs[i]); });
}

__device__ inline Sums operator+(const Sums& a, const Sums& b) {
  return each_pair<Sums>([&](int i) { return float2{a.pairs[i].x + b.pairs[i].x, a.pairs[i].y + b.pairs[i].y}; });
}

template <typename Function>
__device__ Sums transformed(const Sums& sums, Function function) {
  return each_pair<Sums>([&](int i) { return float2{function(sums.pairs[i].x), function(sums.pairs[i].y)}; });
}

__device__ inline Tile narrow(const Sums& sums) {
  return each_pair([&](int i) { return __float22half2_rn(sums.pairs[i]); });
}

__device__ inline Sums widen(const Tile& tile) {
  return each_pair<Sums>([&](int i) { return __half22float2(tile.pairs[i]); });
}

/// The `Sums` with `top` in this lane's first row and `bottom` in its second.
__device__ inline Sums from_rows(float4 top, float4 bottom) {
  return {{{top.x, top.y}, {bottom.x, bottom.y}, {top.z, top.w}, {bottom.z, bottom.w}}};
}

/// This lane's four channels in its first row (0) or its second (1).
__device__ inline float4 row_of(const Sums& sums, int row) {
  return {sums.pairs[row].x, sums.pairs[row].y, sums.pairs[row + 2].x, sums.pairs[row + 2].y};
}

/// Weights before a `silu_of_twice` are multiplied by this.
inline constexpr float kSiluScale = 0.5F;

/// silu(2h) = h + h tanh(h), which is two instructions.
__device__ inline Tile silu_of_twice(const Tile& h) {
  return each_pair([&](int i) { return __hfma2(h.pairs[i], fast_tanh(h.pairs[i]), h.pairs[i]); });
}

__device__ inline void add_product(Sums& sums, const Tile& input, const Tile& weights) {
  mma(sums.pairs[0], sums.pairs[1], input.pairs, weights.pairs[0], weights.pairs[1]);
  mma(sums.pairs[2], sums.pairs[3], input.pairs, weights.pairs[2], weights.pairs[3]);
}

/// Adds `tile` in fp32. A product with the identity takes fewer instructions than converting would.
__device__ inline void add_tile(Sums& sums, const Tile& tile) {
  const int row = lane_index() / 4, column = lane_index() % 4 * 2;
  const __half2 diagonal = __floats2half2_rn(row == column, row == column + 1), zero = __float2half2_rn(0);
  add_product(sums, tile, {{diagonal, zero, zero, diagonal}});
}

__device__ inline Sums bias_of(const TiledLinear& layer, int group) {
  const float4 bias = __ldg(layer.bias + group * 4 + lane_index() % 4);
  return from_rows(bias, bias);
}

__device__ inline const Tile* weights_of(const TiledLinear& layer, int step, int group) {
  return share_of(layer.weights, step * (layer.groups + kSpareGroups) + group);
}

/// A warp's part of a linear layer's result: `kTiles` tiles of rows, by `kGroups` groups of outputs.
template <int kTiles, int kGroups>
struct Products {
  static_assert(kGroups <= kSpareGroups + 1);

  __device__ Products(const TiledLinear& layer, int first_group) : layer(layer), first_group(first_group) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      const Sums bias = bias_of(layer, first_group + g);
#pragma unroll
      for (int t = 0; t < kTiles; ++t) sums[t][g] = bias;
    }
  }

  /// Takes in `steps` steps, at least one, from `first_step` on. `input(step, t)` counts its steps from 0.
  template <int kUnroll = 2, typename Input>
  __device__ void add(int first_step, int steps, Input input) {
    const Tile* from = weights_of(layer, first_step, first_group);
    const auto add_step = [&](int step) {
      Tile weights[kGroups];
#pragma unroll
      for (int g = 0; g < kGroups; ++g) weights[g] = load(from + g * kWarp);
      from += (layer.groups + kSpareGroups) * kWarp;
#pragma unroll
      for (int t = 0; t < kTiles; ++t) {
        const Tile tile = input(step, t);
#pragma unroll
        for (int g = 0; g < kGroups; ++g) add_product(sums[t][g], tile, weights[g]);
      }
    };
    add_step(0);  // Outside the loop, this reads the bias where it is, with no copy for each tile.
#pragma unroll kUnroll
    for (int step = 1; step < steps; ++step) add_step(step);
  }

  /// Calls `take(t, group, sums)` for the groups that the layer has.
  template <typename Take>
  __device__ void for_each(Take take) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      if (first_group + g >= layer.groups) break;
#pragma unroll
      for (int t = 0; t < kTiles; ++t) take(t, first_group + g, sums[t][g]);
    }
  }

  const TiledLinear& layer;
  int first_group;
  Sums sums[kTiles][kGroups];
};

}  // namespace neume::cuda
