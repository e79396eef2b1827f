#pragma once

#include <set>
#include <string>
#include <string_view>

#include "notes/song_ids.h"
#include "train/config.h"

/// Which songs of a data set are in which split.
namespace neume {

/// A song that the validation or test split claims is never a training song.
bool belongs(const DataSet& set, Split split, std::string_view id);

/// The songs of `split`: those among the ids that were `found`, and those that its ids and ranges list besides.
std::set<std::string> songs_of_split(const DataSet& set, Split split, const std::set<std::string>& found);

}  // namespace neume
