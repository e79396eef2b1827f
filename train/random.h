#pragma once

#include "models/torch.h"
#include "train/config.h"

/// Draws for each crop of a batch, as [crops, 1, 1] so that they broadcast over frames and bins.
namespace neume {

class Draws {
 public:
  Draws(std::int64_t crops, torch::Device device) : crops_(crops), options_(device) {}

  torch::Tensor uniform(Range range = {0, 1}) const {
    return torch::empty({crops_, 1, 1}, options_).uniform_(range.low, range.high);
  }
  torch::Tensor log_uniform(Range range) const { return uniform({std::log(range.low), std::log(range.high)}).exp(); }
  /// An amplitude, uniform in decibels.
  torch::Tensor gain(Range decibels) const { return log_uniform({amplitude(decibels.low), amplitude(decibels.high)}); }
  torch::Tensor chance(double probability) const { return uniform() < probability; }

  static double amplitude(double decibels) { return std::pow(10, decibels / 20); }

 private:
  std::int64_t crops_;
  torch::TensorOptions options_;
};

}  // namespace neume
