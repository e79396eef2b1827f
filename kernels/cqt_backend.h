#pragma once

#include <span>

#include "kernels/cqt.h"

namespace neume {

/// The arithmetic of `Cqt` on one device. Shapes are already checked, and there is at least one row.
class Cqt::Backend {
 public:
  virtual ~Backend() = default;
  virtual void run(std::span<const float> samples, std::span<const float> gains, std::span<float> frames) = 0;
};

}  // namespace neume
