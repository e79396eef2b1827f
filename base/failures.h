#pragma once

#include <concepts>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/error.h"

/// What becomes of a failure on its way up. A `UsageError` is about the whole call, and passes through unchanged.
namespace neume {

/// Returns what `action` does, and puts `place` before the message of any failure. `place` is text, or a function that
/// makes it only when it is needed.
template <typename Place, typename Action>
auto naming(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const UsageError&) {
    throw;
  } catch (const std::runtime_error& error) {
    if constexpr (std::invocable<Place>) {
      fail("{}: {}", place(), error.what());
    } else {
      fail("{}: {}", place, error.what());
    }
  }
}

template <typename Action>
auto at_line(std::size_t line, const Action& action) {
  return naming([line] { return fmt::format("line {}", line); }, action);
}

/// Calls `action`, and returns the message of the `Error` that it throws, if any.
template <typename Action>
std::optional<std::string> failure_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace neume
