#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "notes/note_files.h"

namespace neume {

/// A note file, or a folder with note files at any depth.
struct SongSource {
  std::filesystem::path path;
  NoteReadOptions options;
  std::optional<NoteFormat> format;  ///< If set, a folder's files of other formats are passed over.
};

struct SongSet {
  std::vector<Song> songs;
  std::vector<std::filesystem::path> files;  ///< The one that each song came from.
  std::vector<std::string> errors;           ///< One for each file in a folder that could not be read.
};

/// In a folder, a file with one song gives it the file's path without the extension as its id, or its subfolder's path
/// if it is alone there and that id is `wanted`.
SongSet read_song_set(const SongSource& source, const std::set<std::string>& wanted = {});

struct SongPairs {
  std::vector<Song> references, estimates;  ///< Songs that belong together have the same id.
  std::vector<std::string> errors;          ///< One for each file in a folder that could not be read.
};

/// Each side wants the ids of the other. Two files with one song each are a pair whatever their ids.
SongPairs read_song_pairs(const SongSource& reference, const SongSource& estimate);

}  // namespace neume
