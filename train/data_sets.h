#pragma once

#include <filesystem>
#include <map>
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
  std::filesystem::path backing, unvoiced;
};

struct Recordings {
  std::vector<Recording> present;
  /// The ids of the split's other songs: those with no audio, whether they have labels or are only listed in `splits`,
  /// and those with a fault.
  std::vector<std::string> missing;
  std::map<std::string, std::string> faults;  ///< By id, why a song that has audio cannot be used.

  /// Takes a song out of `present`, if it is there, for a fault.
  void skip(std::string id, std::string fault);
};

/// The songs of one split, in order of id. A set that is not on disk has none present. Throws only for what is wrong
/// with the whole set, such as its one file of labels.
Recordings find_recordings(const DataSet& set, Split split);

/// The same, but a song needs only its labels, and gets no paths.
Recordings find_labels(const DataSet& set, Split split);

/// Lines that name each missing song, and why it is missing.
std::string describe_missing(const DataSet& set, const Recordings& recordings);

/// The targets of a recording's frames. Frame pitch, where the set has it, outranks the notes' pitch.
std::vector<FrameTarget> targets_of(const Recording& recording, const DataSet& set, std::size_t frames);

}  // namespace neume
