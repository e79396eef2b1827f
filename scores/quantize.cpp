#include "scores/quantize.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "scores/modulo.h"

namespace neume {
namespace {

/// How far singers miss an onset. Notes that are all nearer to the grid are trusted more.
constexpr double kOnsetSpreadS = 0.035, kLeastSpreadS = 0.002;
/// The cost, as a negative log-probability, of a cell that takes another step than the first.
constexpr double kOtherStepCost = 3;
/// Overlapping notes that start within the first are a chord. Those that overlap by less than the second take turns.
constexpr double kChordS = 0.03, kOverlapS = 0.07;
/// A gap before the next note is no rest if it is below this share of the time between their onsets, and below this.
constexpr double kGapShare = 0.35, kGapQuarters = 0.45;
/// Onsets this near a beat tell how late the singer is.
constexpr double kLagReachS = 0.07;

/// Notes are likelier on simpler places.
double place_cost(std::int64_t tick) {
  if (tick % 48 == 0) return 0;
  if (tick % 24 == 0) return 0.2;
  if (tick % 12 == 0 || tick % 16 == 0) return 0.8;
  return 2.5;
}

double miss_cost(double miss_s, double spread_s) { return 0.5 * miss_s * miss_s / (spread_s * spread_s); }

struct Slot {
  std::int64_t tick;
  int step;
  double cost;
  std::size_t came_from = 0;
};

class Quantizer {
 public:
  Quantizer(const Timeline& timeline, const Grid& grid) : timeline_(timeline), grid_(grid), cell_(grid.cell_ticks()) {}

  /// The tick of each of some rising times, by the Viterbi algorithm. This settles each cell's step.
  std::vector<std::int64_t> place_onsets(std::span<const double> times_s) {
    measure(times_s);
    std::vector<std::vector<Slot>> slots;
    for (const double time_s : times_s) {
      std::vector<Slot> here = slots_near(time_s - lag_s_);
      for (Slot& slot : here) join(slots.empty() ? std::span<const Slot>() : slots.back(), slot);
      slots.push_back(std::move(here));
    }
    std::vector<std::int64_t> ticks(slots.size());
    std::size_t index = std::ranges::min_element(slots.back(), {}, &Slot::cost) - slots.back().begin();
    for (std::size_t i = slots.size(); i-- > 0; index = slots[i][index].came_from) {
      const Slot& slot = slots[i][index];
      ticks[i] = slot.tick;
      if (slot.tick % cell_ != 0) steps_[floor_to(slot.tick, cell_)] = slot.step;
    }
    return ticks;
  }

  std::int64_t place_offset(const PlacedNote& placed, const PlacedNote* next) const {
    const Note& note = placed.note;
    const double time_s = note.offset_s - lag_s_;
    const int step = step_at(static_cast<std::int64_t>(std::floor(ticks(time_s))));
    const bool was_written = spread_s_ == kLeastSpreadS && std::abs(miss_s(time_s, step)) < kLeastSpreadS;
    std::int64_t off = std::max(nearest(time_s, step), placed.on + step_at(placed.on));
    if (grid_.for_reading && !was_written) {
      // Singers let go early, so a note is held to the end of its eighth, or of its beat if that is near.
      const int unit =
          modulo(off, kQuarterTicks) > kQuarterTicks / 2 || step % 3 != 0 ? kQuarterTicks : kQuarterTicks / 2;
      const std::int64_t below = floor_to(off, unit);
      const std::int64_t end =
          off - below <= unit / 2 && below - placed.on >= kQuarterTicks ? below : floor_to(off + unit - 1, unit);
      if (end % step_at(end) == 0) off = end;
    }
    const double gap_s = next == nullptr ? 0 : next->note.onset_s - note.offset_s;
    if (next == nullptr || gap_s < -kOverlapS) return off;

    const bool brief = timeline_.quarters(next->note.onset_s) - timeline_.quarters(note.offset_s) < kGapQuarters;
    const bool legato = grid_.for_reading ? brief || next->on - placed.on <= kQuarterTicks
                                          : brief && gap_s < kGapShare * (next->note.onset_s - note.onset_s);
    return legato && !was_written ? next->on : std::min(off, next->on);
  }

 private:
  double ticks(double time_s) const { return timeline_.quarters(time_s) * kQuarterTicks; }
  double seconds(std::int64_t tick) const { return timeline_.seconds(static_cast<double>(tick) / kQuarterTicks); }
  std::int64_t nearest(double time_s, int step) const { return step * std::llround(ticks(time_s) / step); }
  double miss_s(double time_s, int step) const { return time_s - seconds(nearest(time_s, step)); }

  int step_at(std::int64_t tick) const {
    const auto found = steps_.find(floor_to(tick, cell_));
    return found == steps_.end() ? grid_.steps.front() : found->second;
  }

  void measure(std::span<const double> times_s) {
    std::vector<double> misses_s;
    for (const double time_s : times_s) {
      double& least = misses_s.emplace_back(kOnsetSpreadS);
      for (const int step : grid_.steps) least = std::min(least, std::abs(miss_s(time_s, step)));
    }
    std::ranges::sort(misses_s);
    spread_s_ = std::clamp(3 * misses_s[misses_s.size() * 3 / 4], kLeastSpreadS, kOnsetSpreadS);
    for (int round = 0; round < 3 && spread_s_ > kLeastSpreadS; ++round) {
      double sum = 0, count = 10;  // As if so many more were on time.
      for (const double time_s : times_s) {
        const double miss = miss_s(time_s - lag_s_, kQuarterTicks);
        if (std::abs(miss) < kLagReachS) sum += miss + lag_s_, ++count;
      }
      lag_s_ = sum / count;
    }
  }

  std::vector<Slot> slots_near(double time_s) const {
    std::vector<Slot> slots;
    for (const int step : grid_.steps) {
      for (const int move : {-step, 0, step}) {
        const std::int64_t tick = nearest(time_s, step) + move;
        if (seconds(tick) < -kLagReachS && move <= 0) continue;
        slots.push_back({tick, step, miss_cost(seconds(tick) - time_s, spread_s_) + place_cost(tick)});
      }
    }
    return slots;
  }

  /// Adds the cost of the best way to `slot`.
  void join(std::span<const Slot> earlier, Slot& slot) const {
    const double fresh_cost = slot.tick % cell_ != 0 && slot.step != grid_.steps.front() ? kOtherStepCost : 0;
    // Sooner than lose a note, two move by most of a step.
    const double clash_cost = 6 + miss_cost(seconds(slot.tick + grid_.steps.front()) - seconds(slot.tick), spread_s_);
    double best = earlier.empty() ? fresh_cost : std::numeric_limits<double>::infinity();
    for (const Slot& before : earlier) {
      const bool settled = before.tick % cell_ != 0 && floor_to(before.tick, cell_) == floor_to(slot.tick, cell_);
      if (before.tick > slot.tick || (settled && before.step != slot.step)) continue;
      const double cost = before.cost + (settled ? 0 : fresh_cost) + (before.tick == slot.tick ? clash_cost : 0);
      if (cost < best) best = cost, slot.came_from = &before - earlier.data();
    }
    slot.cost += best;
  }

  const Timeline& timeline_;
  const Grid& grid_;
  int cell_;
  double spread_s_ = kOnsetSpreadS, lag_s_ = 0;
  std::map<std::int64_t, int> steps_;  ///< By the start of each cell that has an onset inside it.
};

double length_s(const Note& note) { return note.offset_s - note.onset_s; }

bool sound_together(const Note& first, const Note& second) {
  return first.offset_s - second.onset_s > std::min(length_s(first), length_s(second)) / 2;
}

void absorb(Note& first, const Note& second) {
  Note both = length_s(second) > length_s(first) ? second : first;
  both.onset_s = first.onset_s;
  both.offset_s = std::max(first.offset_s, second.offset_s);
  both.slur = first.slur && second.slur;
  both.lyric = first.lyric;
  if (!both.lyric.empty() && !second.lyric.empty())
    both.lyric.ends_with('-') ? both.lyric.pop_back() : both.lyric.push_back(' ');
  both.lyric += second.lyric;
  first = std::move(both);
}

}  // namespace

int Grid::cell_ticks() const {
  int cell = 3;
  for (const int step : steps) cell = std::lcm(cell, step);
  return cell;
}

std::vector<PlacedNote> quantize(std::span<const Note> notes, const Timeline& timeline, const Grid& grid) {
  if (notes.empty()) return {};
  std::vector<double> onsets_s;
  std::vector<std::size_t> onset_of;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const bool in_chord =
        i > 0 && notes[i].onset_s - onsets_s.back() < kChordS && sound_together(notes[i - 1], notes[i]);
    if (!in_chord) onsets_s.push_back(notes[i].onset_s);
    onset_of.push_back(onsets_s.size() - 1);
  }
  Quantizer quantizer(timeline, grid);
  const std::vector<std::int64_t> ticks = quantizer.place_onsets(onsets_s);

  std::vector<PlacedNote> placed;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const std::int64_t on = ticks[onset_of[i]];
    if (!placed.empty() && placed.back().on == on && !sound_together(notes[i - 1], notes[i])) {
      absorb(placed.back().note, notes[i]);
    } else {
      placed.push_back({notes[i], on});
    }
  }
  for (PlacedNote& note : placed) {
    const auto next = std::ranges::upper_bound(placed, note.on, {}, &PlacedNote::on);
    note.off = quantizer.place_offset(note, next == placed.end() ? nullptr : &*next);
  }
  return placed;
}

}  // namespace neume
