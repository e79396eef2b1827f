#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

namespace neume {

/// Fields such as "{id}", and what they stand for.
using Placeholders = std::map<std::string_view, std::string>;

/// Takes one pass, so that braces in a file's name stay text.
inline std::string fill(std::string_view pattern, const Placeholders& placeholders) {
  std::string text;
  while (!pattern.empty()) {
    const auto found = std::ranges::find_if(placeholders, [&](const auto& p) { return pattern.starts_with(p.first); });
    const bool is_text = found == placeholders.end();
    text += is_text ? pattern.substr(0, 1) : found->second;
    pattern.remove_prefix(is_text ? 1 : found->first.size());
  }
  return text;
}

}  // namespace neume
