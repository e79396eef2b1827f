#pragma once

#include <optional>

#include "kernels/efficientnet_layers.h"
#include "kernels/tile_map_cuda.h"

namespace neume::cuda {

/// The first half of an inverted residual block, as one kernel: silu(depthwise(silu(expand(input)))), and its mean.
class ExpandAndFilter {
 public:
  struct Arguments;
  using Kernel = void (*)(Arguments);

  /// Throws an `Error` for a filter, stride and width that no EfficientNet has on context windows.
  ExpandAndFilter(const InvertedResidual& block, MapShape input, const Device& device);

  /// The means come in this many parts, as the pixels of a map, which add up to the whole.
  int bands() const { return bands_; }

  void run(TileMap input, TileMap filtered, TileMap means, int packs) const;

 private:
  Device device_;
  MapShape input_, output_;
  Kernel kernel_;
  int bands_;
  std::optional<TiledWeights> expand_;
  Buffer<uint2> filters_;
};

}  // namespace neume::cuda
