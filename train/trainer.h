#pragma once

#include <string>

#include "train/config.h"

namespace neume {

/// Trains until `train.steps`, with any other processes that mpirun or srun started, and leaves checkpoints that are
/// ready to use in the run folder. With `resume`, goes on from the state saved there. Returns the text to show.
std::string train(const Config& config, bool resume);

}  // namespace neume
