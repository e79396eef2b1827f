#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace neume {

/// The tracker's unit: sixteenth notes and triplets both lie on twelfths of a beat.
inline constexpr int kBeatParts = 12;

/// One guess at how a singer keeps time.
struct BeatModel {
  double beat_s = 0.5;
  double beat_spread = 0;  ///< How far off `beat_s` may be at the start, as a fraction of it.
  double drift = 0;        ///< How far the beat's length wanders in a second, as a fraction of it.
  double slip_s = 0;       ///< How far the beat's place wanders in a second.
  bool compound = false;   ///< Whether a beat divides in three.
  bool from_zero = false;  ///< Whether a beat falls at the recording's start.
};

struct TrackedOnset {
  std::int64_t parts = 0;  ///< From some beat.
  double time_s = 0;       ///< When that place came, by the onsets so far.
  double beat_s = 0;
  double heard_s = 0;  ///< The onset itself.
};

struct BeatTrack {
  double log_odds = 0;  ///< Of the onsets under the model. Tracks of the same onsets can be compared by it.
  std::vector<TrackedOnset> onsets;  ///< In order, without those that were taken for strays.
  double beat_error_s = 0;           ///< The standard error of the last `beat_s`.
};

/// The likeliest rhythm behind one or more rising onsets. It is a beam search over places in the beat, where each
/// path has a Kalman filter for the beat's time and length, and learns which subdivisions the song uses.
BeatTrack track_beats(std::span<const double> onsets_s, const BeatModel& model);

}  // namespace neume
