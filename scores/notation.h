#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scores/quantize.h"
#include "scores/signatures.h"

namespace neume {

enum class Beam { kBegin, kContinue, kEnd, kForwardHook, kBackwardHook };

/// One printed note, chord or rest.
struct Glyph {
  std::span<const PlacedNote> notes;  ///< None for a rest.
  int position = 0, ticks = 0;        ///< In its bar.
  int value = 0;  ///< The ticks of its plain shape: `kQuarterTicks` for a quarter note. 0 for a whole bar's rest.
  bool dotted = false;
  bool tied_from = false, tied_on = false;
  int triplet_value = 0;  ///< In a triplet, the value that there are three of.
  bool opens_triplet = false, closes_triplet = false;
  std::vector<Beam> beams;  ///< The eighth notes' first.
};

using Bar = std::vector<Glyph>;

/// Writes quantised notes out as one voice in full bars, from the bar line at `start` to the last note; at least one
/// bar. A note ends where the next starts, if not before. `cell_ticks` is the grid's, and divides a bar.
std::vector<Bar> notate(std::span<const PlacedNote> notes, std::int64_t start, TimeSignature metre, int cell_ticks);

}  // namespace neume
