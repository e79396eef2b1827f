#pragma once

#include <optional>
#include <vector>

namespace neume {

/// How well a file of labels fits its recording at each shift.
struct ShiftVotes {
  /// The search covers 2 s, on top of the tenth of a second by which labelling conventions differ.
  static constexpr double kReachS = 2.1;
  static constexpr double kStepS = 0.004;
  static constexpr int kReach = static_cast<int>(kReachS / kStepS);

  /// The shift with the most votes, where a vote counts for less the further it is from a shift, as a Gaussian of
  /// `spread_s`. Nothing unless it has `least` and stands out from the rest.
  std::optional<double> winner(double spread_s, double least) const;

  std::vector<double> votes = std::vector<double>(2 * kReach + 1);  ///< From -kReach steps.
};

}  // namespace neume
