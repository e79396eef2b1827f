#pragma once

#include "kernels/efficientnet_layers.h"
#include "kernels/tile_math_cuda.h"

/// The fp16 maps of an EfficientNet. For .cu files only.
namespace neume::cuda {

/// A multiprocessor has the registers for twelve of these kernels' warps. Those of one block share their input through
/// the L1 cache, and with two blocks, one can compute while the other waits for memory.
inline constexpr int kBlockWarps = 6, kBlockThreads = kBlockWarps * kWarp, kResidentBlocks = 2;

/// Maps as [packs, groups, pixels] tiles. The rows of a tile are a pack of 16 windows at one pixel, so all the pixels
/// of a window's channel fall to one lane, and filtering or pooling them needs no exchange between threads.
struct TileMap {
  Tile* tiles = nullptr;
  int groups = 0, pixels = 0;

  /// This lane's share of one tile.
  __device__ Tile* at(int pack, int group, int pixel = 0) const {
    return share_of(tiles, (static_cast<std::size_t>(pack) * groups + group) * pixels + pixel);
  }

  std::size_t size(std::size_t packs) const { return packs * groups * pixels * kWarp; }
  std::size_t bytes(std::size_t packs) const { return size(packs) * sizeof(Tile); }
};

/// Reads a run of neighbouring pixels from any group. It may go on for `kSparePixels` past the end of a map, which
/// costs less than checking; what is computed from those must be dropped.
class PixelRun {
 public:
  static constexpr int kSparePixels = 5;
  static_assert(kSparePixels * kWarp * sizeof(Tile) <= kSpareMapBytes);

  __device__ PixelRun(const TileMap& map, int pack, int first_pixel)
      : first_(map.at(pack, 0, first_pixel)), stride_(map.pixels * kWarp) {}

  __device__ Tile operator()(int group, int pixel) const { return load(first_ + group * stride_ + pixel * kWarp); }

 private:
  const Tile* first_;
  int stride_;
};

/// A warp's place in a grid of [packs, parts, columns] warps.
struct WarpPlace {
  __device__ WarpPlace(int parts, int columns) {
    const unsigned warp = blockIdx.x * (blockDim.x / kWarp) + warp_index();
    column = warp % columns;
    part = warp / columns % parts;
    pack = warp / columns / parts;
  }

  int pack, part, column;
};

}  // namespace neume::cuda
