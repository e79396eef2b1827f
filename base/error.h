#pragma once

#include <fmt/format.h>

#include <utility>

#include "neume/error.h"

namespace neume {

/// Throws an `Error`, or the kind given, with a formatted message.
template <typename Kind = Error, typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace neume
