#pragma once

#include <optional>
#include <string>

namespace neume {

/// What is done to notes on their way into a file, in this order. See docs/scores.md.
struct WriteOptions {
  double min_duration_s = 0;              ///< Shorter notes are dropped.
  double min_pitch = 0, max_pitch = 127;  ///< MIDI numbers. Notes outside them are dropped.
  int transpose = 0;                      ///< Semitones.

  /// Quarter notes a minute. If unset, the source file's; or else found, where beats are needed; or else 120.
  std::optional<double> tempo_bpm;
  /// Finds the tempo from the notes and follows its changes, near `tempo_bpm` if that is set.
  bool find_tempo = false;
  std::string time_signature;        ///< Such as "3/4". If empty, the source file's, or 4/4.
  std::optional<double> downbeat_s;  ///< When any one bar starts. If unset, the source file's, or found.
  std::string key;                   ///< Such as "Eb" or "F# minor", or "auto". If empty, the source file's, or found.
  /// The grid that notes move to: "1/16"; "1/8t" for triplets; "1/16,1/8t" for the better of the two in each beat.
  std::string quantize;

  bool bends = false;  ///< Whether MIDI follows the sung pitch with the pitch wheel.
  int bend_range = 2;  ///< Semitones each way.
};

}  // namespace neume
