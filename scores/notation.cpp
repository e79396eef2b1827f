#include "scores/notation.h"

#include <algorithm>
#include <set>

#include "scores/modulo.h"

namespace neume {
namespace {

constexpr int kShortestValue = 3;

/// A chord or a rest, of any length.
struct Stretch {
  std::span<const PlacedNote> notes;
  std::int64_t on, off;
};

std::vector<Stretch> stretches_of(std::span<const PlacedNote> notes, std::int64_t start, int bar_ticks) {
  std::vector<Stretch> stretches;
  std::int64_t now = start;
  while (!notes.empty()) {
    const std::int64_t on = notes.front().on;
    const auto chord = notes.first(std::ranges::upper_bound(notes, on, {}, &PlacedNote::on) - notes.begin());
    notes = notes.subspan(chord.size());
    if (on > now) stretches.push_back({{}, now, on});
    now = std::ranges::max_element(chord, {}, &PlacedNote::off)->off;
    if (!notes.empty()) now = std::min(now, notes.front().on);
    stretches.push_back({chord, on, now});
  }
  const std::int64_t end = std::max(floor_to(now + bar_ticks - 1, bar_ticks), start + bar_ticks);
  if (end > now) stretches.push_back({{}, now, end});
  return stretches;
}

/// Whether a reader can still see the beats if this shape stands here.
bool reads_well(const Glyph& glyph, TimeSignature metre) {
  const int beat = metre.beat_ticks(), bar = metre.bar_ticks();
  const int start = glyph.position, end = start + glyph.ticks, in_beat = start % beat;
  const bool whole_beats = in_beat == 0 && glyph.ticks % beat == 0;
  if (glyph.notes.empty()) {
    if (metre.is_compound() && whole_beats) return start % glyph.ticks == 0;
    if (glyph.dotted) return false;
    return metre.is_compound() ? in_beat % glyph.ticks == 0 && in_beat + glyph.ticks <= beat : start % glyph.ticks == 0;
  }
  if (in_beat + glyph.ticks <= beat) return 2 * in_beat % glyph.value == 0;
  const bool hides_middle = bar == 4 * beat && start > 0 && start < bar / 2 && end > bar / 2;
  if (whole_beats) return !hides_middle || !metre.is_compound();
  return !metre.is_compound() && !hides_middle && 2 * in_beat % beat == 0 &&
         (glyph.ticks == beat || 2 * glyph.ticks == 3 * beat);
}

/// Gives `glyph` the longest shape that fits in `room` ticks.
void choose_shape(Glyph& glyph, int room, TimeSignature metre) {
  for (glyph.value = kWholeTicks;; glyph.value /= 2) {
    for (const bool dotted : {true, false}) {
      if (dotted && glyph.value == kShortestValue) continue;
      const int written = dotted ? glyph.value * 3 / 2 : glyph.value;
      glyph.dotted = dotted;
      glyph.ticks = glyph.triplet_value > 0 ? written * 2 / 3 : written;
      if (glyph.value == kShortestValue) return;
      if (glyph.ticks <= room && (glyph.triplet_value > 0 || reads_well(glyph, metre))) return;
    }
  }
}

int flags_of(const Glyph& glyph) {
  int flags = 0;
  for (int value = glyph.value; value < kQuarterTicks && !glyph.notes.empty(); value *= 2) ++flags;
  return flags;
}

/// Joins the short notes of each beat.
void add_beams(Bar& bar, TimeSignature metre) {
  const int group = metre.is_compound() ? metre.beat_ticks() : kQuarterTicks;
  for (std::size_t i = 0; i < bar.size(); ++i) {
    const auto flags_beside = [&](std::size_t other) {
      return other < bar.size() && bar[other].position / group == bar[i].position / group ? flags_of(bar[other]) : 0;
    };
    const int before = i > 0 ? flags_beside(i - 1) : 0, after = flags_beside(i + 1);
    for (int level = 1; level <= flags_of(bar[i]) && before + after > 0; ++level) {
      if (before >= level) {
        bar[i].beams.push_back(after >= level ? Beam::kContinue : Beam::kEnd);
      } else if (after >= level) {
        bar[i].beams.push_back(Beam::kBegin);
      } else {
        bar[i].beams.push_back(before > 0 ? Beam::kBackwardHook : Beam::kForwardHook);
      }
    }
  }
}

}  // namespace

std::vector<Bar> notate(std::span<const PlacedNote> notes, std::int64_t start, TimeSignature metre, int cell_ticks) {
  const int bar_ticks = metre.bar_ticks();
  const std::vector<Stretch> stretches = stretches_of(notes, start, bar_ticks);
  std::set<std::int64_t> triplets;  // By the starts of their cells.
  for (const Stretch& stretch : stretches) {
    if (stretch.on % kShortestValue != 0) triplets.insert(floor_to(stretch.on, cell_ticks));
  }

  std::vector<Bar> bars;
  for (const Stretch& stretch : stretches) {
    for (std::int64_t now = stretch.on; now < stretch.off; now += bars.back().back().ticks) {
      Glyph glyph{.notes = stretch.notes, .position = modulo(now, bar_ticks)};
      if (glyph.position == 0) bars.emplace_back();
      const std::int64_t cell = floor_to(now, cell_ticks);
      std::int64_t end = std::min(stretch.off, now - glyph.position + bar_ticks);
      if (const auto triplet = triplets.lower_bound(cell); triplet != triplets.end()) {
        if (*triplet == cell) glyph.triplet_value = cell_ticks / 2;
        end = std::min(end, *triplet == cell ? cell + cell_ticks : *triplet);
      }
      if (glyph.notes.empty() && end - now == bar_ticks) {
        glyph.ticks = bar_ticks;
      } else {
        choose_shape(glyph, static_cast<int>(end - now), metre);
      }
      glyph.tied_from = !glyph.notes.empty() && now > stretch.on;
      glyph.tied_on = !glyph.notes.empty() && now + glyph.ticks < stretch.off;
      glyph.opens_triplet = glyph.triplet_value > 0 && now == cell;
      glyph.closes_triplet = glyph.triplet_value > 0 && now + glyph.ticks == cell + cell_ticks;
      bars.back().push_back(glyph);
    }
  }
  for (Bar& bar : bars) add_beams(bar, metre);
  return bars;
}

}  // namespace neume
