#pragma once

#include <cstdint>
#include <span>

#include "kernels/device.h"

namespace neume {

/// Chunks of any recordings, laid end to end in staging memory, with room for their results. A row is one hop of
/// samples, its gain, and `width` outputs.
class Tape {
 public:
  Tape(const Device& device, std::int64_t capacity, int width);

  std::int64_t capacity() const { return capacity_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t room() const { return capacity_ - rows_; }

  std::span<float> samples(std::int64_t first_row, std::int64_t rows) const;
  std::span<float> gains(std::int64_t first_row, std::int64_t rows) const;
  std::span<float> outputs(std::int64_t first_row, std::int64_t rows) const;

  /// Takes in rows that were written after the last.
  void extend(std::int64_t rows) { rows_ += rows; }
  /// Fills the room with silence.
  void pad();
  void clear() { rows_ = 0; }

 private:
  std::int64_t capacity_, rows_ = 0;
  int width_;
  Buffer<float> memory_;  ///< One allocation, since pinning is slow: samples, then outputs, then gains.
};

}  // namespace neume
