#pragma once

#include "train/config.h"

namespace neume {

/// Trains until `train.steps`, saving into the run folder. With `resume`, goes on from the state saved there.
void train(const Config& config, bool resume);

}  // namespace neume
