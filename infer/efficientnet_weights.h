#pragma once

#include <vector>

#include "infer/checkpoint.h"
#include "kernels/efficientnet_layers.h"

namespace neume {

/// The layers of an `efficientnet` in order, with batch norm folded in.
struct EfficientNetWeights {
  Spatial stem;
  std::vector<InvertedResidual> blocks;
  Pointwise head, classifier;
};

/// Throws an `Error` if a weight is missing, or does not fit the layer before it.
EfficientNetWeights read_efficientnet(const Checkpoint& checkpoint);

}  // namespace neume
