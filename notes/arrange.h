#pragma once

#include "notes/note_files.h"
#include "scores/quantize.h"
#include "scores/timeline.h"

/// The steps of `arrange`, for the writers.
namespace neume {

/// All of `arrange` but moving notes to the grid. A `score` needs beats and a key, whatever the options.
Song settle(Song song, const WriteOptions& options, bool score);

/// The grid that the options name, or else the one that scores take by default.
Grid grid_of(const WriteOptions& options, TimeSignature metre);

inline TimeSignature metre_of(const Song& song) { return song.time_signature.value_or(TimeSignature{}); }
inline Timeline timeline_of(const Song& song) {
  return {song.tempo_bpm.value_or(kDefaultBpm), song.downbeat_s.value_or(0), song.tempo_map};
}

/// Gives a song the tempo of a file whose tempo changes at these anchors, of which the last only marks the end.
void set_tempo_map(Song& song, const std::vector<Anchor>& anchors);

}  // namespace neume
