#pragma once

#include <cstddef>

#include "train/data_sets.h"

/// What the authors of the public data sets released.
namespace neume {

/// The songs that `split` has as published, or 0 if the set is not a published one or its authors made no such split.
/// A set with no splits of its own counts as a test split.
std::size_t published_songs(const DataSet& set, Split split);

/// Whether `recordings` are all the songs of the published split, and no others.
bool is_published_split(const DataSet& set, Split split, const Recordings& recordings);

}  // namespace neume
