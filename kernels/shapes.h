#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"

/// The checks that the kernels' entrances share. `what` names the op and its argument.
namespace neume {

inline void check_size(std::string_view what, std::size_t size, std::size_t expected) {
  if (size != expected) fail("{} holds {} values, not {}", what, size, expected);
}

inline std::size_t count_rows(std::string_view what, std::size_t size, std::size_t row_size) {
  if (row_size == 0 || size % row_size != 0) fail("{} holds {} values, which are not rows of {}", what, size, row_size);
  return size / row_size;
}

inline void check_channels(std::string_view what, int channels, int multiple) {
  if (channels < 1 || channels % multiple != 0) {
    fail("{} has {} channels; use a positive multiple of {}", what, channels, multiple);
  }
}

}  // namespace neume
