#include "notes/error_kinds.h"

#include <algorithm>
#include <array>
#include <vector>

namespace neume {
namespace {

constexpr double kHeldShare = 0.4;

/// A note of either side, and what the other side's notes do to it.
struct Overlapped {
  double onset_s, offset_s;
  bool is_reference;
  double covered_s = 0;
  std::size_t held = 0;
  bool merged = false;

  bool is_held_by(double overlap_s) const { return overlap_s > kHeldShare * (offset_s - onset_s); }
};

/// Calls `visit(reference, estimate, overlap_s)` for each pair that overlaps. `notes` are in order of onset.
template <typename Visit>
void for_each_overlap(std::vector<Overlapped>& notes, const Visit& visit) {
  std::array<std::vector<Overlapped*>, 2> sounding;
  for (Overlapped& note : notes) {
    auto& others = sounding[note.is_reference ? 0 : 1];
    std::erase_if(others, [&](const Overlapped* other) { return other->offset_s <= note.onset_s; });
    for (Overlapped* other : others) {
      const double overlap_s = std::min(note.offset_s, other->offset_s) - note.onset_s;
      note.is_reference ? visit(note, *other, overlap_s) : visit(*other, note, overlap_s);
    }
    sounding[note.is_reference ? 1 : 0].push_back(&note);
  }
}

}  // namespace

SegmentErrors count_segment_errors(std::span<const Note> reference, std::span<const Note> estimate) {
  std::vector<Overlapped> notes;
  notes.reserve(reference.size() + estimate.size());
  for (const Note& note : reference) notes.push_back({note.onset_s, note.offset_s, true});
  for (const Note& note : estimate) notes.push_back({note.onset_s, note.offset_s, false});
  std::ranges::stable_sort(notes, {}, &Overlapped::onset_s);

  for_each_overlap(notes, [](Overlapped& right, Overlapped& heard, double overlap_s) {
    right.covered_s += overlap_s;
    heard.covered_s += overlap_s;
    if (heard.is_held_by(overlap_s)) ++right.held;
    if (right.is_held_by(overlap_s)) ++heard.held;
  });
  for_each_overlap(notes, [](Overlapped& right, const Overlapped& heard, double overlap_s) {
    if (heard.held > 1 && right.is_held_by(overlap_s)) right.merged = true;
  });

  SegmentErrors errors;
  for (const Overlapped& note : notes) {
    if (note.covered_s == 0) ++(note.is_reference ? errors.missed : errors.spurious);
    if (note.is_reference && note.held > 1 && note.is_held_by(note.covered_s)) ++errors.split;
    if (note.merged) ++errors.merged;
  }
  return errors;
}

}  // namespace neume
