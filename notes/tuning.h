#pragma once

#include <span>

#include "neume/note.h"

namespace neume {

/// Rounds sung pitches to the semitones that the singer meant, allowing for their tuning as it drifts, and leaning
/// towards their key where a pitch lies between two semitones. Pitches that are all whole already stay as they are.
/// `notes` are in order of onset.
void round_to_score(std::span<Note> notes);

}  // namespace neume
