#pragma once

#include <span>
#include <string>
#include <vector>

#include "notes/note_files.h"

namespace neume {

/// A MIDI track, a MusicXML part or an UltraStar voice.
struct NamedTrack {
  std::string name;
  std::vector<Note> notes;
};

/// The notes of the tracks that `options.track` asks for, or of all.
std::vector<Note> notes_of_tracks(std::span<const NamedTrack> tracks, const NoteReadOptions& options);

}  // namespace neume
