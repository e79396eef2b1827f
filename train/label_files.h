#pragma once

#include <filesystem>
#include <vector>

#include "notes/note_files.h"
#include "train/config.h"

/// Reads the labels of data sets. Errors name the file and the cause.
namespace neume {

/// The songs of a file of the set's `notes`, each with its notes in order of onset.
std::vector<Song> read_labelled_songs(const std::filesystem::path& path, const DataSet& set);

/// MIR-1K's: a MIDI number, or 0 for none, each 20 ms.
std::vector<float> read_frame_pitch(const std::filesystem::path& path);

}  // namespace neume
