#include <algorithm>
#include <cmath>

#include "labels/audit_methods.h"
#include "labels/matching.h"

namespace neume {
namespace {

/// From `time_s` to the nearest onset of a note with the label's pitch.
std::optional<double> nearest_onset(std::span<const Note> notes, const Note& label, double time_s, double reach_s) {
  std::optional<double> nearest;
  for (const Note& note : starting_within(notes, time_s, reach_s)) {
    const double away_s = note.onset_s - time_s;
    if (octaves_between(label, note) == 0 && (!nearest || std::abs(away_s) < std::abs(*nearest))) nearest = away_s;
  }
  return nearest;
}

}  // namespace

std::vector<Opinion> ask_estimates(std::span<const Note> notes, std::span<const std::vector<Note>> estimates) {
  constexpr double kWideToleranceS = 0.15;
  std::vector<Opinion> opinions(estimates.empty() ? 0 : notes.size());
  for (std::size_t i = 0; i < opinions.size(); ++i) {
    const Note& label = notes[i];
    std::size_t earlier = 0, later = 0;
    double total_s = 0;
    for (const std::vector<Note>& estimate : estimates) {
      const auto away_s = nearest_onset(estimate, label, label.onset_s, kWideToleranceS);
      if (!away_s) continue;
      if (std::abs(*away_s) <= kOnsetToleranceS) {
        opinions[i].heard = true;
      } else if (!nearest_onset(notes, label, label.onset_s + *away_s, kOnsetToleranceS)) {
        ++(*away_s < 0 ? earlier : later);
        total_s += *away_s;
      }
    }
    if (std::max(earlier, later) == estimates.size()) {
      opinions[i].move_s = total_s / static_cast<double>(estimates.size());
    }
  }
  return opinions;
}

}  // namespace neume
