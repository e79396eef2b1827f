#include <algorithm>
#include <cmath>
#include <map>

#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "labels/partials.h"
#include "labels/shift_votes.h"

namespace neume {
namespace {

/// How much a bin rises in each step of a block. The square root makes a slow attack rise fastest at its start, and
/// keeps loud notes from deciding alone.
std::vector<float> rises_of(Spectrum& spectrum, double pitch_midi, std::ptrdiff_t first_step, std::ptrdiff_t steps) {
  // A sudden start then shows this share of a window too early.
  constexpr double kLead = 0.12;
  // A piano's partials take about this long to build up. A synthesiser's, which are there at once, seem as much early.
  constexpr double kBuildUpS = 0.016;
  const double first_s = (static_cast<double>(first_step) - 0.5) * ShiftVotes::kStepS + kBuildUpS;
  std::vector<float> values(steps + 1);
  spectrum.read(pitch_midi, first_s - kLead * Spectrum::window_s(pitch_midi), ShiftVotes::kStepS, values);
  for (float& value : values) value = std::sqrt(value);
  for (std::ptrdiff_t i = 0; i < steps; ++i) values[i] = std::max(0.0F, values[i + 1] - values[i]);
  values.pop_back();
  return values;
}

}  // namespace

std::optional<double> shift_by_slope(AudioReader& reader, std::span<const Note> notes) {
  constexpr double kSpreadS = 0.01;
  constexpr std::size_t kFewestNotes = 4;
  if (notes.size() < kFewestNotes) return std::nullopt;
  const auto step_at = [](double time_s) {
    return static_cast<std::ptrdiff_t>(std::llround(time_s / ShiftVotes::kStepS));
  };
  ShiftVotes shifts;
  Spectrum spectrum;
  spectrum.scan(reader, [&] {
    const std::ptrdiff_t first = step_at(spectrum.start_s()), steps = step_at(spectrum.end_s()) - first;
    const double half_s = (spectrum.end_s() - spectrum.start_s()) / 2;
    std::map<double, std::vector<float>> rises;
    for (const Note& note : starting_within(notes, spectrum.start_s() + half_s, half_s + ShiftVotes::kReachS)) {
      const auto [row, is_new] = rises.try_emplace(std::round(sharp_partial(note.pitch_midi)));
      if (is_new) row->second = rises_of(spectrum, row->first, first, steps);
      const std::ptrdiff_t start = step_at(note.onset_s) - ShiftVotes::kReach - first;
      const std::ptrdiff_t end = std::min(std::ssize(shifts.votes), steps - start);
      for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(0, -start); i < end; ++i) {
        shifts.votes[i] += row->second[start + i];
      }
    }
  });
  return shifts.winner(kSpreadS, 0);
}

}  // namespace neume
