#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "train/config.h"
#include "train/data_sets.h"

/// The feature store: an HDF5 file of CQT frames for each training song. docs/training.md gives its layout.
namespace neume {

inline constexpr int kStoreVersion = 1;

struct StoredSong {
  const DataSet* set = nullptr;
  Recording recording;
  std::filesystem::path file;
  std::size_t frames = 0;
  float rms = 0;  ///< Of the samples, once scaled to a peak of 1.
};

/// The values that the store holds for each bin: the magnitude, or the real and imaginary parts.
inline int parts_per_bin(const Config& config) { return config.mixes() ? 2 : 1; }

/// Computes the features of the training songs that the store lacks or holds from other audio, and returns all of
/// them. Songs whose audio is missing are named on stderr.
std::vector<StoredSong> prepare_store(const Config& config);

/// Reads a song's [frames, kBins, parts_per_bin] values, which are fp16.
void read_stored_frames(const StoredSong& song, std::span<std::uint16_t> values);

}  // namespace neume
