#include "train/splits.h"

#include <algorithm>
#include <cstdint>

namespace neume {
namespace {

/// A wider range, such as 1-999999, means "whichever there are".
constexpr std::int64_t kMaxListedSongs = 100000;

bool is_excluded(const DataSet& set, Split split, std::string_view id) {
  const std::string in_split = fmt::format("{}:", name_of(kSplits, split));
  return std::ranges::any_of(set.exclude, [&](std::string_view selector) {
    return selects(selector.substr(selector.starts_with(in_split) ? in_split.size() : 0), id);
  });
}

}  // namespace

bool belongs(const DataSet& set, Split split, std::string_view id) {
  const auto unlisted = [&](Split which) { return !set.splits.contains(which) || set.splits.at(which).empty(); };
  const auto listed = [&](Split which) {
    return !unlisted(which) &&
           std::ranges::any_of(set.splits.at(which), [&](const auto& selector) { return selects(selector, id); });
  };
  if (is_excluded(set, split, id)) return false;
  if (split != Split::kTest && listed(Split::kTest)) return false;
  if (split == Split::kTrain && listed(Split::kValid)) return false;
  return listed(split) || (unlisted(split) && (split == Split::kTrain || set.has_split_folders()));
}

std::set<std::string> songs_of_split(const DataSet& set, Split split, const std::set<std::string>& found) {
  std::set<std::int64_t> numbers;
  for (const std::string& id : found) numbers.insert(whole_number(id).value_or(-1));
  std::set<std::string> ids = found;
  for (const std::string& selector : set.splits.contains(split) ? set.splits.at(split) : std::vector<std::string>()) {
    if (selector.ends_with('*') || found.contains(selector)) continue;
    const auto range = range_of(selector);
    if (!range) ids.insert(selector);
    if (!range || range->last - range->first >= kMaxListedSongs) continue;
    for (std::int64_t number = range->first; number <= range->last; ++number) {
      if (numbers.insert(number).second) ids.insert(fmt::format("{:0{}}", number, range->digits));
    }
  }
  std::erase_if(ids, [&](const std::string& id) { return !belongs(set, split, id); });
  return ids;
}

}  // namespace neume
