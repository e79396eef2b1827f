#pragma once

#include "kernels/efficientnet_layers.h"

namespace neume::cpu {

/// Enough to repay streaming the last blocks' weights from memory. Their rows also fill every shape of tile.
inline constexpr std::size_t kPreferredWindows = 24;

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, Precision precision);
std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input, Precision precision);
std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target);

}  // namespace neume::cpu
