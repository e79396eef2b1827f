#pragma once

#include "kernels/efficientnet_layers.h"

/// The EfficientNet layers in plain fp32, on maps that are [windows, height, width, channels].
namespace neume::cuda::fp32 {

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target);
std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target);
std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target);

}  // namespace neume::cuda::fp32
