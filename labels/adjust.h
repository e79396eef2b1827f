#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "neume/note.h"
#include "notes/unvoiced_frames.h"

/// Wang and Jang's adjustment of onsets: one that lies just outside an unvoiced segment goes to that segment's edge.
namespace neume {

inline constexpr double kAdjustLimitS = 0.05;
/// No move leaves a note shorter than this.
inline constexpr double kShortestAdjustedS = 0.02;

/// An onset that lay near a segment.
struct OnsetMove {
  std::size_t note = 0;  ///< Its place in the song, from 0.
  double from_s = 0, to_s = 0;
  bool held = false;                 ///< Whether it stayed at `from_s`, because the move would have harmed a note.
  std::optional<double> cut_from_s;  ///< If the note before now ends at `to_s`, where that note ended.
};

struct Adjustment {
  std::vector<Note> notes;
  std::vector<OnsetMove> moves;
  /// From each onset, as it was given, to the nearest segment, to 0.1 ms: 0 inside one, and infinite if there is none.
  std::vector<double> distances_s;
};

/// Moves each onset whose distance is above 0 and below `limit_s`; between two segments as near, to the later one.
/// The notes and segments are in order. The notes stay so, and gain no overlap: one that a move runs into is
/// ended there, unless the two overlapped by `limit_s` or more already, and then the onset is held.
Adjustment adjust_onsets(std::span<const Note> given, std::span<const UnvoicedSegment> segments,
                         double limit_s = kAdjustLimitS);

}  // namespace neume
