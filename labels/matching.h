#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "neume/note.h"
#include "notes/metrics.h"

/// Finds the notes that may be the same as a label.
namespace neume {

inline constexpr double kOnsetToleranceS = Tolerances{}.onset_s;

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

}  // namespace neume
