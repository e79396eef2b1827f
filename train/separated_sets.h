#pragma once

#include <string>

#include "train/data_sets.h"

/// Data sets of mixes, whose voices are separated once and kept in the store.
namespace neume {

/// `find_recordings`; but if the set has `separate`, each song's audio is its voice in the store, which is made first
/// if it is missing, or came from other audio or another separator. A mix that cannot be read is skipped.
Recordings prepare_recordings(const Config& config, const DataSet& set, Split split);

/// The name of the separator or program.
std::string describe(const SeparateOptions& separate);

}  // namespace neume
