#pragma once

#include <vector>

#include "scores/timeline.h"

namespace neume {

/// The tempo changes that put a timeline's beats on a MIDI file's, with tick 0 at time 0.
///
/// Tick 0 stands for the nearest sixteenth note, and the first sixteenth is stretched to make up the difference.
class MidiClock {
 public:
  static constexpr int kTicksPerQuarter = 960, kTicksPerSixteenth = kTicksPerQuarter / 4;

  struct Tempo {
    double tick, start_s, quarter_us;
  };

  explicit MidiClock(const Timeline& timeline);

  const std::vector<Tempo>& tempos() const { return tempos_; }
  /// From the timeline's bar line to tick 0.
  double first_quarter() const { return first_quarter_; }
  /// A whole number.
  double tick(double time_s) const;

 private:
  double seconds(double tick) const;
  void change(double tick, double quarter_s);
  void steer(double from_tick, double to_tick);

  const Timeline& timeline_;
  double first_quarter_;
  std::vector<Tempo> tempos_;
};

}  // namespace neume
