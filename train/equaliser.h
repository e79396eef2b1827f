#pragma once

#include <numbers>

#include "train/random.h"

namespace neume {

/// Draws smooth random curves of gain over frequency.
class Equaliser {
 public:
  /// `places_F` says where each bin lies, from 0 to 1, and is on the device to draw on.
  Equaliser(const torch::Tensor& places_F, double depth_db) : depth_db_(depth_db) {
    // Half a cosine over the bins, which is a tilt, then ever finer and weaker ripples.
    const torch::Tensor order = torch::arange(1, kRipples + 1, places_F.options()).unsqueeze(1);
    ripples_KF_ = torch::cos(order * places_F * std::numbers::pi) / order.sqrt();
  }

  /// Amplitudes, as [crops, 1, bins].
  torch::Tensor draw(std::int64_t crops) const {
    const torch::Tensor depths = torch::randn({crops, 1, kRipples}, ripples_KF_.options());
    return torch::exp(depths.matmul(ripples_KF_) * std::log(Draws::amplitude(depth_db_)));
  }

 private:
  static constexpr int kRipples = 8;

  double depth_db_;
  torch::Tensor ripples_KF_;
};

}  // namespace neume
