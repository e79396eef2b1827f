#pragma once

#include "train/config.h"
#include "train/task.h"

/// What a run takes over from the file that its config's `start_from` names.
namespace neume {

/// The values for the keys that the config's `model` leaves out. Weights only make sense with the level, head and sizes
/// that they were trained with, so a checkpoint of the same architecture gives its own.
Checkpoint inherited_model(const Config& config);

/// Loads the weights that fit, and returns what they were trained on. With `tells`, it names those that get none.
std::vector<std::string> adopt_first_weights(Task& task, const Config& config, bool tells);

}  // namespace neume
