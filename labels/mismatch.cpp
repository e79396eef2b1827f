#include "labels/mismatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "labels/matching.h"
#include "labels/shift_votes.h"

namespace neume {
namespace {

/// The octaves to add to the labels, if most of those that meet a heard note agree.
int common_octave_error(std::span<const Note> labels, std::span<const Note> heard, double shift_s) {
  std::vector<int> errors;
  for (const Note& label : labels) {
    for (const Note& other : starting_within(heard, label.onset_s + shift_s, kOnsetToleranceS)) {
      if (const auto octaves = octaves_between(label, other)) errors.push_back(*octaves);
    }
  }
  return common_octave(errors);
}

}  // namespace

std::optional<double> measure_shift(std::span<const Note> labels, std::span<const Note> heard) {
  constexpr double kSpreadS = 0.025, kFewestVotes = 3, kLeastShare = 0.2;
  ShiftVotes shifts;
  for (const Note& label : labels) {
    for (const Note& other : starting_within(heard, label.onset_s, ShiftVotes::kReach * ShiftVotes::kStepS)) {
      const long step = std::lround((other.onset_s - label.onset_s) / ShiftVotes::kStepS);
      if (std::abs(step) <= ShiftVotes::kReach && octaves_between(label, other))
        ++shifts.votes[step + ShiftVotes::kReach];
    }
  }
  const auto notes = static_cast<double>(std::min(labels.size(), heard.size()));
  return shifts.winner(kSpreadS, std::max(kFewestVotes, kLeastShare * notes));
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
