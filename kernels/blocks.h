#pragma once

#include <algorithm>
#include <cstddef>

#include "base/thread_pool.h"

namespace neume {

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Calls `body(first, count, worker)` in parallel, for blocks of at most `block_size` that cover `total` items.
template <typename Body>
void for_each_block(ThreadPool& pool, std::size_t total, std::size_t block_size, const Body& body) {
  pool.parallel_for(divide_up(total, block_size), [&](std::size_t block, int worker) {
    const std::size_t first = block * block_size;
    body(first, std::min(block_size, total - first), worker);
  });
}

}  // namespace neume
