#pragma once

#include "train/config.h"
#include "train/yaml_file.h"

namespace neume {

/// Reads and checks one entry of `sets`. Which keys it may have depends on the model of `config`.
void read_set(Section& section, DataSet& set, const Config& config);

}  // namespace neume
