#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

/// Picking songs by their ids. A selector is an id, a range of numbers "1-400", or a prefix "annar_*".
namespace neume {

std::optional<std::int64_t> whole_number(std::string_view text);

struct NumberRange {
  std::int64_t first, last;
  std::size_t digits;  ///< As the first was written.
};

/// One number is a range too.
std::optional<NumberRange> range_of(std::string_view selector);

/// Numbers are compared as such: 3 is "003".
bool selects(std::string_view selector, std::string_view id);

}  // namespace neume
