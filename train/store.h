#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "train/config.h"
#include "train/data_sets.h"
#include "train/store_file.h"

/// The feature store: a file of CQT frames and labels for each song, computed when it is missing or out of date.
namespace neume {

/// What a song's file was when the store was brought up to date.
enum class StoreState { kCurrent, kNew, kOtherAudio, kOtherLabels, kOtherFrontEnd, kDamaged };

struct StoredSong {
  const DataSet* set = nullptr;
  Recording recording;
  std::filesystem::path file;
  SongHeader header;
  StoreState was = StoreState::kNew;
};

struct StoredSplit {
  std::vector<StoredSong> songs;
  std::size_t skipped = 0;
  std::size_t broken = 0;  ///< Those of the skipped that have audio.
};

/// Training takes labels from their own files, so it has no need to update those in the store.
enum class StoreScope { kFeatures, kFeaturesAndLabels };

/// The values that the store holds for each bin: the magnitude, or the real and imaginary parts.
inline int parts_per_bin(const Config& config) { return config.mixes() ? 2 : 1; }

/// The folder of a set's files.
std::filesystem::path store_folder(const Config& config, const DataSet& set);

/// Brings the files of one split up to date. Songs that are skipped are named on stderr. Throws if the store cannot
/// be written or is of a newer format, and if a set that is trained on has no training song.
StoredSplit store_split(const Config& config, const DataSet& set, Split split, StoreScope scope);

/// The training songs of the sets that are trained on, with their features up to date.
std::vector<StoredSong> prepare_store(const Config& config);

}  // namespace neume
