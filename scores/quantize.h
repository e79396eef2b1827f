#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "neume/note.h"
#include "scores/signatures.h"
#include "scores/timeline.h"

namespace neume {

/// The places that notes may take. Time is cut into equal cells, and each cell takes one of the steps.
struct Grid {
  std::vector<int> steps;    ///< In ticks. The first is preferred.
  bool for_reading = false;  ///< Whether to hold notes through short rests, which would clutter a page.

  /// The shortest span that holds a whole number of each step, and of each kind of triplet.
  int cell_ticks() const;
};

struct PlacedNote {
  Note note;                     ///< With the times that it had.
  std::int64_t on = 0, off = 0;  ///< Ticks from the timeline's bar line.
};

/// Moves notes, which are in order of onset, to the grid. Notes that followed one another still do, and chords stay
/// chords. Where the grid has no room for two notes, the longer is kept, with both lyrics.
std::vector<PlacedNote> quantize(std::span<const Note> notes, const Timeline& timeline, const Grid& grid);

}  // namespace neume
