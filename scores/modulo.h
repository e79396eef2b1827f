#pragma once

#include <cstdint>

namespace neume {

/// From 0 to `period` - 1, for negative values too.
constexpr int modulo(std::int64_t value, int period) { return static_cast<int>((value % period + period) % period); }

/// The largest multiple of `period` that is at most `value`.
constexpr std::int64_t floor_to(std::int64_t value, int period) { return value - modulo(value, period); }

}  // namespace neume
