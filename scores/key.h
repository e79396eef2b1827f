#pragma once

#include <span>

#include "neume/note.h"
#include "scores/signatures.h"

namespace neume {

/// The major or minor key that fits the notes best; C major if there are none.
Key find_key(std::span<const Note> notes);

/// Of two names for the new key, takes the one with the shorter signature.
Key transposed(Key key, int semitones);

struct Spelling {
  char letter = 'C';
  int alter = 0;   ///< Sharps, or minus the flats.
  int octave = 4;  ///< Of the letter: B#3 sounds as C4.

  bool operator==(const Spelling&) const = default;
};

/// A note outside the key is spelt as leading to the next one, if that is a semitone away.
Spelling spell(int pitch_midi, Key key, int next_pitch_midi = -1);

/// A letter's place among the fifths, from -1 for F to 5 for B. Each sharp adds 7.
int letter_fifths(char letter);

/// What the key signature does to a letter.
int signature_alter(char letter, Key key);

}  // namespace neume
