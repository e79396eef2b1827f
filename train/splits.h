#pragma once

#include <set>
#include <string>
#include <string_view>

#include "train/config.h"

/// Which songs of a data set are in which split.
namespace neume {

/// A selector is an id, a range of numbers "1-400", or a prefix "annar_*". Numbers are compared as such: 3 is "003".
bool selects(std::string_view selector, std::string_view id);

/// A song that the validation or test split claims is never a training song.
bool belongs(const DataSet& set, Split split, std::string_view id);

/// The songs of `split`: those among the ids that were `found`, and those that its ids and ranges list besides.
std::set<std::string> songs_of_split(const DataSet& set, Split split, const std::set<std::string>& found);

}  // namespace neume
