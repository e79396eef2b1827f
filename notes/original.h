#pragma once

#include <string>
#include <vector>

#include "notes/note_files.h"

namespace neume {

/// What a song was read from, so that writing the same format changes only the notes.
struct Original {
  NoteFormat format;
  std::vector<Note> notes;                  ///< As they were read.
  std::string chart;                        ///< UltraStar: the whole file.
  std::vector<std::string> header, fields;  ///< DiffSinger: the song's row.
  bool untouched = false;                   ///< Whether to write that row as it is, whatever the song's notes.
};

/// The song's original, or null if it has none in this format.
inline const Original* original_in(const Song& song, NoteFormat format) {
  return song.original && song.original->format == format ? song.original.get() : nullptr;
}

}  // namespace neume
