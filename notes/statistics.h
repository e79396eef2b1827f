#pragma once

#include <optional>
#include <span>

/// How far a mean over songs can be trusted. The draws are seeded, so the same scores always give the same answer.
namespace neume {

struct Interval {
  double low = 0, high = 0;
};

/// The middle 95% of the means of 10,000 resamplings of `values`. Nothing for fewer than two values.
std::optional<Interval> bootstrap_interval(std::span<const double> values);

/// The two-sided p-value of a paired permutation test: the share of the ways to flip the signs of `differences` whose
/// sum is at least as far from zero. It is exact for up to 13 pairs, and from 10,000 draws for more.
double paired_p_value(std::span<const double> differences);

}  // namespace neume
