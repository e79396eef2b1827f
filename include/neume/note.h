#pragma once

namespace neume {

/// One sung note over [onset_s, offset_s), measured from the first sample of the recording.
struct Note {
  double onset_s = 0;
  double offset_s = 0;
  double pitch_midi = 0;  ///< Fractional: 69.5 is 50 cents above A4.
  double confidence = 1;  ///< From 0 to 1. Labels read from a file have 1.

  bool operator==(const Note&) const = default;
};

}  // namespace neume
