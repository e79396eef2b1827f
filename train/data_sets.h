#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "notes/targets.h"
#include "train/config.h"

/// From a data set's settings to its songs and their labels.
namespace neume {

struct Recording {
  std::string id;
  std::filesystem::path audio;
  std::vector<Note> notes;         ///< Shifted as the set asks.
  std::vector<float> frame_pitch;  ///< MIR-1K's: MIDI numbers at 20, 40, 60... ms, and 0 for none.
  std::filesystem::path backing;
};

struct Recordings {
  std::vector<Recording> present;
  std::vector<std::string> missing;  ///< The ids of labelled songs that have no audio.
};

/// Changes whenever the file does.
std::string fingerprint(const std::filesystem::path& file);

/// The songs of one split, in order of id. A song that the validation or test split claims is never a training song.
Recordings find_recordings(const DataSet& set, Split split);

/// A warning that names the missing songs.
std::string describe_missing(const DataSet& set, const Recordings& recordings);

/// The targets of a recording's frames. Frame pitch, where the set has it, outranks the notes' pitch.
std::vector<FrameTarget> targets_of(const Recording& recording, const DataSet& set, std::size_t frames);

}  // namespace neume
