#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "neume/error.h"
#include "notes/targets.h"

/// The HDF5 file of one song in the store. docs/data.md gives its layout. Any thread may call these.
namespace neume {

inline constexpr int kStoreVersion = 2;

/// A file of the store is truncated, or is not what it should be.
class DamagedStore : public Error {
 public:
  using Error::Error;
};

struct SongHeader {
  int parts_per_bin = 1;
  std::string source;  ///< Changes whenever the audio does.
  std::string labels;  ///< Changes whenever the labels do.
  std::size_t frames = 0;
  float rms = 0;  ///< Of the samples, once scaled to a peak of 1.
};

struct SongContents {
  std::string id;
  std::span<const std::uint16_t> cqt;  ///< [frames, kBins, parts_per_bin], in fp16.
  std::span<const Note> notes;
  std::span<const FrameTarget> targets;
};

/// Returns nothing if the file is of an older format or another front end. Throws an `Error` if its format is newer.
std::optional<SongHeader> read_song_header(const std::filesystem::path& path);

/// Throws an `Error` that says why, unless the file holds the features that `expected` describes.
void read_song_cqt(const std::filesystem::path& path, const SongHeader& expected, std::span<std::uint16_t> cqt);

/// The file appears whole or not at all.
void write_song_file(const std::filesystem::path& path, const SongHeader& header, const SongContents& contents);

}  // namespace neume
