#include "notes/song_ids.h"

#include <charconv>

namespace neume {

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional<std::int64_t>(value) : std::nullopt;
}

std::optional<NumberRange> range_of(std::string_view selector) {
  const std::string_view start = selector.substr(0, selector.find('-'));
  const auto first = whole_number(start);
  const auto last = start == selector ? first : whole_number(selector.substr(start.size() + 1));
  return first && last && *first <= *last ? std::optional(NumberRange{*first, *last, start.size()}) : std::nullopt;
}

bool selects(std::string_view selector, std::string_view id) {
  if (selector.ends_with('*')) return id.starts_with(selector.substr(0, selector.size() - 1));
  const auto range = range_of(selector);
  const auto number = whole_number(id);
  return selector == id || (range && number && range->first <= *number && *number <= range->last);
}

}  // namespace neume
