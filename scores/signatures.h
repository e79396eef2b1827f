#pragma once

namespace neume {

/// Scores count time in ticks. Every plain value down to a 64th note is a multiple of 3 of them, and no triplet is.
inline constexpr int kQuarterTicks = 48, kWholeTicks = 4 * kQuarterTicks;

struct TimeSignature {
  int beats = 4;
  int unit = 4;  ///< A power of two: 8 for eighth notes.

  bool is_supported() const { return beats >= 1 && beats <= 32 && unit >= 1 && unit <= 16 && 16 % unit == 0; }
  /// As 6/8 is, whose beat is three units.
  bool is_compound() const { return unit >= 8 && beats % 3 == 0; }
  int bar_ticks() const { return beats * kWholeTicks / unit; }
  int beat_ticks() const { return (is_compound() ? 3 : 1) * kWholeTicks / unit; }

  bool operator==(const TimeSignature&) const = default;
};

struct Key {
  int fifths = 0;  ///< The sharps in its signature, or minus the flats.
  bool minor = false;

  bool operator==(const Key&) const = default;
};

}  // namespace neume
