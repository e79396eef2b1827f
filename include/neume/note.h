#pragma once

#include <optional>
#include <string>

namespace neume {

/// One sung note over [onset_s, offset_s), measured from the first sample of the recording.
struct Note {
  double onset_s = 0;
  double offset_s = 0;
  double pitch_midi = 0;  ///< Fractional: 69.5 is 50 cents above A4.
  double confidence = 1;  ///< From 0 to 1. Labels read from a file have 1.
  /// The RMS level, where a full-scale square wave is 0. Most note files have none.
  std::optional<double> loudness_db;
  std::string lyric;  ///< The syllable that starts here, in UTF-8. It ends in "-" if its word goes on.
  bool slur = false;  ///< Whether this note carries on the syllable of the one before.
  int segment = -1;   ///< The number, from 0, of the given segment that this note fills; or -1.

  bool operator==(const Note&) const = default;
};

/// The pitch at one frame.
struct PitchPoint {
  double time_s = 0;
  float pitch_midi = 0;  ///< Fractional; 0 where nobody sings.
  float confidence = 0;  ///< That this pitch is being sung, from 0 to 1.

  bool operator==(const PitchPoint&) const = default;
};

}  // namespace neume
