#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "labels/spectrum.h"
#include "neume/note.h"

/// How a note's partials rise around its onset.
namespace neume {

/// A bin's magnitudes on the spectrum's grid, for 250 ms each side of an onset.
inline constexpr int kTraceReach = 108;
using Trace = std::array<float, 2 * kTraceReach + 1>;

/// Below this pitch a bin's window is longer than the times to be told apart.
inline constexpr double kLowestSharpMidi = 48;
/// The pitch itself, or for a lower note the first of its octaves that is high enough.
double sharp_partial(double pitch_midi);

Trace read_trace(Spectrum& spectrum, double pitch_midi, double onset_s);

/// Gong's St: for every fourth frame, the rise after the minimum within the 9 frames around it.
class Slopes {
 public:
  static constexpr int kStepFrames = 4;
  static constexpr double kStepS = kStepFrames * Spectrum::kGridS;
  /// In steps from the onset: 50 ms, 150 ms, and the whole trace.
  static constexpr int kNear = 5, kFar = 15, kReach = kTraceReach / kStepFrames - 1;

  explicit Slopes(const Trace& trace);

  float operator[](int step) const { return values_[step + kReach]; }
  /// The step of the largest slope from `first` to `last`, inclusive.
  int steepest(int first, int last) const;
  float most(int first, int last) const { return (*this)[steepest(first, last)]; }

  Slopes& operator+=(const Slopes& other);

 private:
  std::array<float, 2 * kReach + 1> values_{};
};

/// The largest magnitude from `first_s` to `last_s` after the onset.
float trace_peak(const Trace& trace, double first_s, double last_s);

/// The magnitudes that a recording's thresholds are measured against.
struct Levels {
  float note = 0;   ///< The median of the notes' peaks.
  float quiet = 0;  ///< The median magnitude in the rests: Gong's beta. 0 if there are none.
};

/// Reads a recording at the spectrum's rate from its start, and visits each note, in order of onset, while the spectrum
/// holds it. Notes after the recording's end are not visited.
Levels scan_notes(AudioReader& reader, std::span<const Note> notes,
                  const std::function<void(Spectrum&, std::size_t index)>& visit);

}  // namespace neume
