#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/inputs.h"
#include "notes/song_sets.h"

namespace neume::cli {

/// The options of every `neume labels` command.
struct LabelArguments {
  std::string audio;
  SongSource notes;
  std::optional<std::string> song;
  std::string output;
  int channel = -1;
  bool force = false;

  /// Returns the option -o, which the command may require.
  CLI::Option* declare(CLI::App& app, const std::string& output_help);
};

/// Recordings, each with its notes. A `Batch` made of `inputs` and `note_files` replaces neither.
struct Labelled {
  Inputs inputs;                                  ///< Those that have notes. Its errors name the rest.
  std::map<std::string, Song> songs;              ///< By the input's id. A song has the id that its note file gives it.
  std::vector<std::filesystem::path> note_files;  ///< Where the songs came from.
};

/// Finds each recording's notes in a file of one song, a file of many, or a folder. A lone recording goes with a lone
/// song, or with `song`. Otherwise the song's id is the recording's id, its name, or its folder's name. Songs with no
/// recording are passed over. Throws if no recording has notes.
Labelled pair_with_notes(const Inputs& inputs, const SongSource& notes, const std::optional<std::string>& song = {});
Labelled pair_with_notes(const LabelArguments& arguments);

}  // namespace neume::cli
