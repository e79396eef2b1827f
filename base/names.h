#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace neume {

/// The words that files and options use for a set of values.
template <typename Value, std::size_t Count>
using Names = std::array<std::pair<std::string_view, Value>, Count>;

/// Throws an `Error` that says what `what` can be.
template <typename Value, std::size_t Count>
Value value_named(const Names<Value, Count>& names, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(names, name, &std::pair<std::string_view, Value>::first);
  if (found == names.end()) fail("{} is '{}'; use one of {}", what, name, fmt::join(std::views::keys(names), ", "));
  return found->second;
}

template <typename Value, std::size_t Count>
std::string_view name_of(const Names<Value, Count>& names, Value value) {
  return std::ranges::find(names, value, &std::pair<std::string_view, Value>::second)->first;
}

}  // namespace neume
