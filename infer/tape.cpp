#include "infer/tape.h"

#include <algorithm>

#include "base/grid.h"

namespace neume {

Tape::Tape(const Device& device, std::int64_t capacity, int width)
    : capacity_(capacity), width_(width), memory_(device, capacity * (kHopSamples + width + 1), Memory::kStaging) {}

std::span<float> Tape::samples(std::int64_t first_row, std::int64_t rows) const {
  return memory_.span().subspan(first_row * kHopSamples, rows * kHopSamples);
}

std::span<float> Tape::outputs(std::int64_t first_row, std::int64_t rows) const {
  return memory_.span().subspan(capacity_ * kHopSamples + first_row * width_, rows * width_);
}

std::span<float> Tape::gains(std::int64_t first_row, std::int64_t rows) const {
  return memory_.span().subspan(capacity_ * (kHopSamples + width_) + first_row, rows);
}

void Tape::pad() {
  std::ranges::fill(samples(rows_, room()), 0.0F);
  std::ranges::fill(gains(rows_, room()), 0.0F);
  rows_ = capacity_;
}

}  // namespace neume
