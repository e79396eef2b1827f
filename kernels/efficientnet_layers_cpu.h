#pragma once

#include "kernels/efficientnet_layers.h"

namespace neume::cpu {

/// Enough rows to repay streaming the last blocks' weights, and few enough for their maps to stay in the cache.
inline constexpr std::size_t kPreferredWindows = 12;

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters);
std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input, Precision precision);
std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target);

}  // namespace neume::cpu
