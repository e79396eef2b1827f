#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "neume/note.h"
#include "notes/metrics.h"

/// Small tools for comparing labels with other notes.
namespace neume {

inline constexpr double kOnsetToleranceS = Tolerances{}.onset_s;

inline double hertz_of(double pitch_midi) { return 440 * std::exp2((pitch_midi - 69) / 12); }

inline double length_of(const Note& note) { return note.offset_s - note.onset_s; }

inline std::vector<Note> moved_by(std::span<const Note> notes, double shift_s) {
  std::vector<Note> moved(notes.begin(), notes.end());
  for (Note& note : moved) {
    note.onset_s += shift_s;
    note.offset_s += shift_s;
  }
  return moved;
}

/// Those of `notes`, which are in order of onset, that start within `reach_s` of `time_s`.
inline std::span<const Note> starting_within(std::span<const Note> notes, double time_s, double reach_s) {
  return {std::ranges::lower_bound(notes, time_s - reach_s, {}, &Note::onset_s),
          std::ranges::upper_bound(notes, time_s + reach_s, {}, &Note::onset_s)};
}

/// The octaves from one note up to another of its pitch class. A sung pitch may be most of a semitone from its score's.
inline std::optional<int> octaves_between(const Note& from, const Note& to) {
  constexpr double kToleranceSemitones = 0.8;
  const double semitones = to.pitch_midi - from.pitch_midi;
  const auto octaves = static_cast<int>(std::lround(semitones / 12));
  return std::abs(semitones - 12 * octaves) <= kToleranceSemitones ? std::optional(octaves) : std::nullopt;
}

/// The value that this share of `values` lies below; 0 if there are none.
inline double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The number of octaves that two thirds of several notes agree on, or 0.
inline int common_octave(std::span<const int> octaves) {
  constexpr std::size_t kFewestNotes = 4;
  const auto middle = static_cast<int>(quantile({octaves.begin(), octaves.end()}, 0.5));
  return octaves.size() >= kFewestNotes && 3 * std::ranges::count(octaves, middle) > 2 * std::ssize(octaves) ? middle
                                                                                                             : 0;
}

}  // namespace neume
