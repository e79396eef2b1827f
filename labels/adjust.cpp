#include "labels/adjust.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace neume {
namespace {

/// As the metrics round, so that 50 ms between two decimal times is 50 ms, and an edge read back from a file is one.
double rounded_span_s(double from_s, double to_s) { return std::round(1e4 * (to_s - from_s)) / 1e4; }

/// The nearest time that lies in a segment.
double nearest_unvoiced_s(double time_s, std::span<const UnvoicedSegment> segments) {
  const auto next = std::ranges::lower_bound(segments, time_s, {}, &UnvoicedSegment::end_s);
  const double later_s = next == segments.end() ? HUGE_VAL : std::max(time_s, next->start_s);
  const double earlier_s = next == segments.begin() ? -HUGE_VAL : std::prev(next)->end_s;
  return rounded_span_s(earlier_s, time_s) < rounded_span_s(time_s, later_s) ? earlier_s : later_s;
}

bool leaves_a_note(double onset_s, double offset_s) { return rounded_span_s(onset_s, offset_s) >= kShortestAdjustedS; }

}  // namespace

Adjustment adjust_onsets(std::span<const Note> given, std::span<const UnvoicedSegment> segments, double limit_s) {
  Adjustment result{.notes = {given.begin(), given.end()}};
  std::vector<Note>& notes = result.notes;
  double older_offset_s = 0;  // The latest among the notes before the previous one.
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (i >= 2) older_offset_s = std::max(older_offset_s, notes[i - 2].offset_s);
    const double from_s = notes[i].onset_s;
    const double to_s = nearest_unvoiced_s(from_s, segments);
    const double distance_s = result.distances_s.emplace_back(std::abs(rounded_span_s(from_s, to_s)));
    if (distance_s == 0 || distance_s >= limit_s) continue;

    OnsetMove& move = result.moves.emplace_back(OnsetMove{i, from_s, to_s});
    if (to_s > from_s) {
      move.held = !leaves_a_note(to_s, notes[i].offset_s) ||
                  (i + 1 < notes.size() && !leaves_a_note(to_s, notes[i + 1].onset_s));
    } else if (i > 0) {
      Note& previous = notes[i - 1];
      const bool runs_into = previous.offset_s > to_s;
      move.held = older_offset_s > to_s || (runs_into && (!leaves_a_note(previous.onset_s, to_s) ||
                                                          rounded_span_s(from_s, previous.offset_s) >= limit_s));
      if (runs_into && !move.held) move.cut_from_s = std::exchange(previous.offset_s, to_s);
    }
    if (!move.held) notes[i].onset_s = to_s;
  }
  return result;
}

}  // namespace neume
