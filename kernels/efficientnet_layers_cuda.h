#pragma once

#include "kernels/efficientnet_layers.h"

namespace neume::cuda {

std::size_t preferred_windows(const Device& device);
std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target);
std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target);
std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target);

}  // namespace neume::cuda
