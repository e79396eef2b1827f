#pragma once

namespace neume {

struct TimeSignature {
  int beats = 4;
  int unit = 4;  ///< A power of two: 8 for eighth notes.

  bool operator==(const TimeSignature&) const = default;
};

struct Key {
  int fifths = 0;  ///< The sharps in its signature, or minus the flats.
  bool minor = false;

  bool operator==(const Key&) const = default;
};

}  // namespace neume
