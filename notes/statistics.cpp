#include "notes/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace neume {
namespace {

constexpr std::size_t kResamplings = 10'000;
constexpr std::size_t kMaxExactPairs = 13;

// NOLINTNEXTLINE(bugprone-random-generator-seed)
std::mt19937_64 repeatable_generator() { return std::mt19937_64(1); }

}  // namespace

std::optional<Interval> bootstrap_interval(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  auto generator = repeatable_generator();
  std::vector<double> means(kResamplings);
  for (double& mean : means) {
    for (std::size_t i = 0; i < values.size(); ++i) mean += values[generator() % values.size()];
    mean /= static_cast<double>(values.size());
  }
  std::ranges::sort(means);
  return Interval{means[kResamplings / 40], means[kResamplings - 1 - kResamplings / 40]};
}

double paired_p_value(std::span<const double> differences) {
  const bool exact = differences.size() <= kMaxExactPairs;
  const std::size_t ways = exact ? std::size_t{1} << differences.size() : kResamplings;
  const double seen = std::abs(std::accumulate(differences.begin(), differences.end(), 0.0));
  auto generator = repeatable_generator();
  std::size_t as_far = 1;  // The first way flips nothing.
  for (std::uint64_t way = 1; way < ways; ++way) {
    double sum = 0;
    for (std::size_t i = 0; i < differences.size(); ++i) {
      sum += ((exact ? way >> i : generator()) & 1) != 0 ? -differences[i] : differences[i];
    }
    if (std::abs(sum) >= seen - 1e-12) ++as_far;
  }
  return static_cast<double>(as_far) / static_cast<double>(ways);
}

}  // namespace neume
