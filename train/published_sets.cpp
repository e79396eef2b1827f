#include "train/published_sets.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "notes/delimited.h"
#include "train/splits.h"

namespace neume {
namespace {

struct ReleasedSplit {
  std::string_view set;
  Split split;
  std::size_t songs;
  std::string_view selectors = "*";
};

constexpr std::array<ReleasedSplit, 9> kReleasedSplits{{
    {"mir-st500", Split::kTrain, 400, "1-400"},
    {"mir-st500", Split::kTest, 100, "401-500"},
    {"ismir2014", Split::kTest, 38},
    {"tonas", Split::kTest, 72},
    {"vocadito", Split::kTest, 40, "1-40"},
    {"ssvd", Split::kTrain, 67},
    {"ssvd", Split::kTest, 127},
    {"rwc", Split::kTest, 94, "1-2 4 6-7 9 11-22 24-65 67-100"},  // Those with one singer, as Wang and Jang took them.
    {"dali", Split::kTest, 5358},
}};

const ReleasedSplit* released_split(const DataSet& set, Split split) {
  const auto found = std::ranges::find_if(
      kReleasedSplits, [&](const ReleasedSplit& entry) { return entry.set == set.published && entry.split == split; });
  return found == kReleasedSplits.end() ? nullptr : &*found;
}

}  // namespace

std::size_t published_songs(const DataSet& set, Split split) {
  const ReleasedSplit* released = released_split(set, split);
  return released == nullptr ? 0 : released->songs;
}

bool is_published_split(const DataSet& set, Split split, const Recordings& recordings) {
  const ReleasedSplit* released = released_split(set, split);
  if (released == nullptr || recordings.present.size() != released->songs) return false;
  const std::vector<std::string> selectors = split_row(released->selectors, ' ');
  return std::ranges::all_of(recordings.present, [&](const Recording& recording) {
    return std::ranges::any_of(selectors, [&](const std::string& selector) { return selects(selector, recording.id); });
  });
}

}  // namespace neume
