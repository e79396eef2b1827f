#include "labels/mismatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "labels/matching.h"

namespace neume {
namespace {

constexpr double kVoteStepS = 0.002;
/// How far a heard onset strays from a right label.
constexpr double kVoteSpreadS = 0.025;

/// For each shift, from -kMaxShiftS, how many labels it would lay on a heard note. A near miss counts for less.
std::vector<double> shift_votes(std::span<const Note> labels, std::span<const Note> heard) {
  const auto steps = static_cast<int>(2 * kMaxShiftS / kVoteStepS) + 1;
  std::vector<double> pairs(steps);
  for (const Note& label : labels) {
    for (const Note& other : starting_within(heard, label.onset_s, kMaxShiftS)) {
      if (!octaves_between(label, other)) continue;
      const auto step = static_cast<int>(std::lround((other.onset_s - label.onset_s + kMaxShiftS) / kVoteStepS));
      pairs[std::clamp(step, 0, steps - 1)] += 1;
    }
  }
  constexpr auto kReach = static_cast<int>(3 * kVoteSpreadS / kVoteStepS);
  std::vector<double> votes(steps);
  for (int away = -kReach; away <= kReach; ++away) {
    const double weight = std::exp(-0.5 * std::pow(away * kVoteStepS / kVoteSpreadS, 2));
    for (int i = std::max(0, -away); i < std::min(steps, steps - away); ++i) votes[i] += weight * pairs[i + away];
  }
  return votes;
}

/// The octaves to add to the labels, if most of those that meet a heard note agree.
int common_octave_error(std::span<const Note> labels, std::span<const Note> heard, double shift_s) {
  constexpr int kFewestNotes = 4;
  std::map<int, int> counts;
  int met = 0;
  for (const Note& label : labels) {
    for (const Note& other : starting_within(heard, label.onset_s + shift_s, kOnsetToleranceS)) {
      const auto octaves = octaves_between(label, other);
      if (!octaves) continue;
      ++counts[*octaves];
      ++met;
    }
  }
  const auto most = std::ranges::find_if(counts, [&](const auto& entry) { return 3 * entry.second > 2 * met; });
  return met < kFewestNotes || most == counts.end() ? 0 : most->first;
}

}  // namespace

std::optional<double> measure_shift(std::span<const Note> labels, std::span<const Note> heard) {
  constexpr double kFewestVotes = 3, kLeastShare = 0.15, kLeastLead = 1.3;
  const std::vector<double> votes = shift_votes(labels, heard);
  const auto best = std::ranges::max_element(votes);
  const double shift_s = static_cast<double>(best - votes.begin()) * kVoteStepS - kMaxShiftS;
  const auto notes = static_cast<double>(std::min(labels.size(), heard.size()));
  if (*best < std::max(kFewestVotes, kLeastShare * notes)) return std::nullopt;
  // Repeated notes also fit a beat away, so a large shift must beat the best small one clearly.
  const auto reach = static_cast<std::ptrdiff_t>(kMinReportedShiftS / 2 / kVoteStepS);
  const auto zero = votes.begin() + std::ssize(votes) / 2;
  const auto small = std::max_element(zero - reach, zero + reach + 1);
  if (std::abs(shift_s) < 3 * kVoteSpreadS || *best >= kLeastLead * *small) return shift_s;
  return static_cast<double>(small - zero) * kVoteStepS;
}

std::string describe_shift(double shift_s) {
  return fmt::format("the labels are {:.3f} s {}", std::abs(shift_s), shift_s > 0 ? "early" : "late");
}

std::vector<std::string> find_mismatches(std::span<const Note> labels, std::span<const Note> heard) {
  std::vector<std::string> findings;
  const double shift_s = measure_shift(labels, heard).value_or(0);
  if (std::abs(shift_s) >= kMinReportedShiftS) findings.push_back(describe_shift(shift_s));
  if (const int octaves = common_octave_error(labels, heard, shift_s); octaves != 0) {
    findings.push_back(fmt::format("the labels are {} octave{} {} what is sung", std::abs(octaves),
                                   std::abs(octaves) > 1 ? "s" : "", octaves < 0 ? "above" : "below"));
  }
  return findings;
}

}  // namespace neume
