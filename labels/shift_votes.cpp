#include "labels/shift_votes.h"

#include <algorithm>
#include <cmath>

#include "labels/matching.h"
#include "notes/estimators.h"

namespace neume {

std::optional<double> ShiftVotes::winner(double spread_s, double least) const {
  constexpr double kOverUsual = 1.6, kOverUnshifted = 1.3;
  const auto size = static_cast<int>(votes.size()), blur = static_cast<int>(3 * spread_s / kStepS);
  std::vector<double> scores(size);
  for (int away = -blur; away <= blur; ++away) {
    const double weight = std::exp(-0.5 * std::pow(away * kStepS / spread_s, 2));
    for (int i = std::max(0, -away); i < std::min(size, size - away); ++i) scores[i] += weight * votes[i + away];
  }
  const double usual = quantile(scores, 0.5);
  auto best = std::ranges::max_element(scores);
  if (*best < least || *best <= kOverUsual * usual) return std::nullopt;

  // Repeated notes also fit a beat away, so a large shift must clearly beat the best small one.
  constexpr auto kSmall = static_cast<int>(kOnsetToleranceS / kStepS);
  const auto zero = scores.begin() + kReach;
  const auto small = std::max_element(zero - kSmall, zero + kSmall + 1);
  if (std::abs(best - zero) > 2 * kSmall && *best - usual < kOverUnshifted * (*small - usual)) best = small;
  const bool is_peak = best != scores.begin() && best + 1 != scores.end() && *best > best[-1] && *best >= best[1];
  return (static_cast<double>(best - zero) + (is_peak ? parabola_peak(best[-1], *best, best[1]) : 0)) * kStepS;
}

}  // namespace neume
