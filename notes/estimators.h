#pragma once

#include <algorithm>
#include <utility>
#include <vector>

/// Reading one value from a few frames.
namespace neume {

/// Where the parabola through three evenly spaced values peaks, in steps from the middle one; 0 if it has no peak.
inline double parabola_peak(double before, double middle, double after) {
  const double curvature = before - 2 * middle + after;
  return curvature < 0 ? 0.5 * (before - after) / curvature : 0;
}

/// Of values with their weights; 0 if there are none.
inline double weighted_median(std::vector<std::pair<float, double>> weighted) {
  double total = 0, below = 0;
  for (const auto& [value, weight] : weighted) total += weight;
  std::ranges::sort(weighted);
  const auto median =
      std::ranges::find_if(weighted, [&](const auto& one) { return (below += one.second) >= total / 2; });
  return median == weighted.end() ? 0 : median->first;
}

}  // namespace neume
