#pragma once

#include "train/commands.h"
#include "train/config.h"

namespace neume {

/// Stores every split of every set that is on disk, writes each set's index, and reports their sizes.
Prepared prepare_sets(const Config& config);

}  // namespace neume
