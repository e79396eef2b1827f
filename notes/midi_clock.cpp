#include "notes/midi_clock.h"

#include <algorithm>
#include <cmath>

namespace neume {

MidiClock::MidiClock(const Timeline& timeline)
    : timeline_(timeline), first_quarter_(std::round(4 * timeline.quarters(0)) / 4) {
  constexpr double kCloseEnoughS = 0.0002;
  const double end = timeline.anchors().back().quarters;
  const double usual_quarter_s = timeline.seconds(end + 1) - timeline.seconds(end);
  double tick = 0;
  if (std::abs(timeline.seconds(first_quarter_)) > kCloseEnoughS) {
    change(0, usual_quarter_s);  // Some programs read only the first tempo.
    steer(1, kTicksPerSixteenth);
    tick = kTicksPerSixteenth;
  }
  for (const Anchor& anchor : timeline.anchors()) {
    const double next = std::round((anchor.quarters - first_quarter_) * kTicksPerQuarter);
    if (next <= tick) continue;
    &anchor == timeline.anchors().data() ? change(tick, usual_quarter_s) : steer(tick, next);
    tick = next;
  }
  change(tick, usual_quarter_s);
}

double MidiClock::tick(double time_s) const {
  const Tempo& tempo = *(std::ranges::upper_bound(tempos_, time_s, {}, &Tempo::start_s) - 1);
  const double tick = tempo.tick + (time_s - tempo.start_s) * 1e6 / tempo.quarter_us * kTicksPerQuarter;
  // Tempos are whole microseconds, which in a long song would move quantised notes a tick off their beats.
  const double meant = (timeline_.quarters(time_s) - first_quarter_) * kTicksPerQuarter;
  const bool on_grid = std::abs(std::remainder(meant, 20)) < 1e-4 && std::abs(meant - tick) < 2;
  return std::max(0.0, std::round(on_grid ? meant : tick));
}

/// Of a tick in the last tempo so far.
double MidiClock::seconds(double tick) const {
  if (tempos_.empty()) return 0;
  const Tempo& last = tempos_.back();
  return last.start_s + (tick - last.tick) / kTicksPerQuarter * last.quarter_us / 1e6;
}

void MidiClock::change(double tick, double quarter_s) {
  const double quarter_us = std::clamp<double>(std::round(quarter_s * 1e6), 1, 0xFFFFFF);
  if (tempos_.empty() || quarter_us != tempos_.back().quarter_us) tempos_.push_back({tick, seconds(tick), quarter_us});
}

/// Takes the tempo that reaches `to_tick` on time.
void MidiClock::steer(double from_tick, double to_tick) {
  const double due_s = timeline_.seconds(first_quarter_ + to_tick / kTicksPerQuarter);
  change(from_tick, (due_s - seconds(from_tick)) / (to_tick - from_tick) * kTicksPerQuarter);
}

}  // namespace neume
