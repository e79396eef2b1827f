#pragma once

#include <string>

#include "train/evaluation.h"

/// Notes and frame outputs that another program made, for `tune` and `benchmark`. docs/scoring.md gives their layout.
namespace neume {

/// Whether `model` is a folder or a note file, and so no checkpoint.
bool names_outputs(const std::string& model);

/// Reads the outputs that `model` names, or else runs it. A song with no output counts as missing.
Hearing hear_model(const std::string& model, const Config& config, Split split, Scope scope);

}  // namespace neume
