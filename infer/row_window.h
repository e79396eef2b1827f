#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace neume {

/// The last rows of an endless array, which starts with zeros.
class RowWindow {
 public:
  RowWindow(std::size_t row_size, std::size_t kept_rows) : kept_(row_size * kept_rows), values_(kept_) {}

  /// Appends `rows`, and returns them after the kept rows that came before. The result is valid until the next call.
  std::span<const float> extend(std::span<const float> rows) {
    values_.erase(values_.begin(), values_.end() - static_cast<std::ptrdiff_t>(kept_));
    values_.append_range(rows);
    return values_;
  }

  /// Appends `rows`, and returns as many from `kept_rows` earlier.
  std::span<const float> delay(std::span<const float> rows) { return extend(rows).first(rows.size()); }

 private:
  std::size_t kept_;
  std::vector<float> values_;
};

}  // namespace neume
