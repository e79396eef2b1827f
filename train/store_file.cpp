#include "train/store_file.h"

#include <hdf5.h>

#include <highfive/highfive.hpp>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/grid.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

/// HDF5 is not thread-safe unless it was built so.
std::mutex hdf5_mutex;

struct Float16 : HighFive::DataType {
  Float16() { _hid = H5Tcopy(H5T_IEEE_F16LE); }
};

struct InMemory {
  static void apply(hid_t access) { H5Pset_fapl_core(access, std::size_t{1} << 20, /*backing_store=*/false); }
};

std::string describe_front_end() {
  return fmt::format("CQT at {} Hz, hop {}, {} bins at {} an octave from MIDI {}, audio scaled to a peak of 1",
                     kSampleRateHz, kHopSamples, kBins, kBinsPerOctave, kLowestMidi);
}

/// Calls `use` on the open file, with HDF5 locked, and turns its errors into ours.
template <typename Use>
auto with_song_file(const fs::path& path, Use use) {
  const std::scoped_lock lock(hdf5_mutex);
  const HighFive::SilenceHDF5 silence;
  try {
    return use(HighFive::File(path.string()));
  } catch (const HighFive::Exception& error) {
    fail<DamagedStore>("{}: it is truncated or damaged ({})", path.string(), error.what());
  }
}

std::optional<SongHeader> header_of(const HighFive::File& file) {
  const auto text = [&](const char* name) { return file.getAttribute(name).read<std::string>(); };
  const auto version = file.getAttribute("format_version").read<int>();
  if (version > kStoreVersion) {
    fail("{}: store format {} is newer than this Neume reads ({}); upgrade Neume, or name another store",
         file.getName(), version, kStoreVersion);
  }
  if (version < kStoreVersion || text("front_end") != describe_front_end()) return std::nullopt;
  const std::vector<std::size_t> shape = file.getDataSet("cqt").getDimensions();
  if (shape.size() != 3 || shape[1] != kBins || shape[0] != file.getDataSet("pitch").getElementCount()) {
    fail<DamagedStore>("{}: it is damaged: its frames have the wrong shape", file.getName());
  }
  return SongHeader{static_cast<int>(shape[2]), text("source"), text("labels"), shape[0],
                    file.getAttribute("rms").read<float>()};
}

/// HDF5 makes the file in memory, so that threads write side by side and a full disk is an ordinary error.
std::string image_of(const std::string& unused_name, const SongHeader& header, const SongContents& contents) {
  std::vector<double> notes;
  for (const Note& note : contents.notes) notes.insert(notes.end(), {note.onset_s, note.offset_s, note.pitch_midi});
  std::vector<float> past_onset, pitch;
  for (const FrameTarget& target : contents.targets) {
    past_onset.push_back(target.past_onset);
    pitch.push_back(target.pitch_midi);
  }

  const std::scoped_lock lock(hdf5_mutex);
  HighFive::FileAccessProps access;
  access.add(InMemory());
  HighFive::File file(unused_name, HighFive::File::Truncate, access);
  file.createAttribute("format_version", kStoreVersion);
  file.createAttribute("id", contents.id);
  file.createAttribute("front_end", describe_front_end());
  file.createAttribute("source", header.source);
  file.createAttribute("labels", header.labels);
  file.createAttribute("rms", header.rms);
  const HighFive::DataSpace shape({header.frames, std::size_t{kBins}, static_cast<std::size_t>(header.parts_per_bin)});
  file.createDataSet("cqt", shape, Float16()).write_raw(contents.cqt.data(), Float16());
  auto rows = file.createDataSet<double>("notes", HighFive::DataSpace({contents.notes.size(), std::size_t{3}}));
  if (!notes.empty()) rows.write_raw(notes.data());
  file.createDataSet("past_onset", past_onset);
  file.createDataSet("pitch", pitch);
  file.flush();

  const ssize_t size = H5Fget_file_image(file.getId(), nullptr, 0);
  std::string image(size > 0 ? size : 0, '\0');
  if (H5Fget_file_image(file.getId(), image.data(), image.size()) <= 0) fail("HDF5 cannot make song {}", contents.id);
  return image;
}

}  // namespace

std::optional<SongHeader> read_song_header(const fs::path& path) { return with_song_file(path, header_of); }

void read_song_cqt(const fs::path& path, const SongHeader& expected, std::span<std::uint16_t> cqt) {
  if (!fs::exists(path)) fail("{}: it has been removed from the store", path.string());
  with_song_file(path, [&](const HighFive::File& file) {
    const auto header = header_of(file);
    if (!header || header->source != expected.source || file.getDataSet("cqt").getElementCount() != cqt.size()) {
      fail("{}: it now holds the features of {}; give configs that differ in this a store each", path.string(),
           header ? "other audio" : "another front end");
    }
    file.getDataSet("cqt").read_raw(cqt.data(), Float16());
  });
}

void write_song_file(const fs::path& path, const SongHeader& header, const SongContents& contents) {
  write_file(path, image_of(path.string() + ".image", header, contents));
}

}  // namespace neume
