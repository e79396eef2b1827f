#pragma once

#include <optional>
#include <span>
#include <vector>

#include "neume/note.h"
#include "scores/signatures.h"
#include "scores/timeline.h"

namespace neume {

/// What is known of a song's beat.
struct TempoHints {
  TimeSignature time_signature;
  std::optional<double> tempo_bpm;
  bool exact = false;  ///< Whether `tempo_bpm` is a metronome's, and not just near the singer's.
  std::optional<double> downbeat_s;
};

/// The makings of a `Timeline`.
struct FoundTempo {
  double tempo_bpm = kDefaultBpm;
  double downbeat_s = 0;
  std::vector<Anchor> map;  ///< Empty if the tempo is steady.
};

/// Finds what the hints leave open. `notes` are in order of onset.
FoundTempo find_tempo(std::span<const Note> notes, const TempoHints& hints);

}  // namespace neume
