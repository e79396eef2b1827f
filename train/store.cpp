#include "train/store.h"

#include <c10/util/Half.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <highfive/highfive.hpp>
#include <mutex>

#include "audio/reader.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/thread_pool.h"
#include "infer/features.h"
#include "train/separated_sets.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFrames = "cqt";

/// HDF5 is not thread-safe unless it was built so.
std::mutex hdf5_mutex;

struct Float16 : HighFive::DataType {
  Float16() { _hid = H5Tcopy(H5T_IEEE_F16LE); }
};

/// Calls `use` with HDF5 locked, and turns its errors into ours.
template <typename Use>
auto with_hdf5(const fs::path& path, Use use) {
  const std::scoped_lock lock(hdf5_mutex);
  const HighFive::SilenceHDF5 silence;
  try {
    return use();
  } catch (const HighFive::Exception& error) {
    fail("{}: damaged, or cannot be written; delete it and prepare again ({})", path.string(), error.what());
  }
}

/// Changes whenever the features would.
std::string source_of(const StoredSong& song) {
  return fmt::format("{}, channel {}", fingerprint(song.recording.audio), song.set->channel);
}

/// Fills in `song` from its file, and returns whether that holds the features of `source`.
bool find_stored(StoredSong& song, const std::string& source) {
  return fs::exists(song.file) && with_hdf5(song.file, [&] {
           const HighFive::File file(song.file.string());
           if (const auto version = file.getAttribute("format_version").read<int>(); version > kStoreVersion) {
             fail("{}: store format {} is newer than this Neume reads ({})", song.file.string(), version,
                  kStoreVersion);
           }
           song.frames = file.getDataSet(kFrames).getDimensions().at(0);
           song.rms = file.getAttribute("rms").read<float>();
           return file.getAttribute("source").read<std::string>() == source;
         });
}

/// Scales `samples` to a peak of 1, and returns their root mean square.
float scale_to_peak(std::vector<float>& samples) {
  float peak = 0;
  for (const float sample : samples) peak = std::max(peak, std::abs(sample));
  if (peak == 0) return 0;
  double energy = 0;
  for (float& sample : samples) {
    sample /= peak;
    energy += sample * sample;
  }
  return static_cast<float>(std::sqrt(energy / static_cast<double>(samples.size())));
}

void compute_and_store(StoredSong& song, const std::string& source, std::size_t parts) {
  std::vector<float> samples = read_audio(song.recording.audio, {.channel = song.set->prepared_channel()});
  song.rms = scale_to_peak(samples);
  song.frames = frame_count(samples.size());
  const auto frames = cqt_frames(samples, Device::cpu(1), parts == 2 ? Cqt::Output::kComplex : Cqt::Output::kMagnitude);
  const std::vector<c10::Half> halves(frames.begin(), frames.end());

  WholeFile whole(song.file);
  with_hdf5(song.file, [&] {
    HighFive::File file(whole.temporary().string(), HighFive::File::Truncate);
    file.createAttribute("format_version", kStoreVersion);
    file.createAttribute("source", source);
    file.createAttribute("rms", song.rms);
    const HighFive::DataSpace space({song.frames, std::size_t{kBins}, parts});
    file.createDataSet(kFrames, space, Float16()).write_raw(halves.data(), Float16());
    file.flush();
  });
  whole.commit();
}

}  // namespace

std::vector<StoredSong> prepare_store(const Config& config) {
  Progress progress("Preparing");
  const int parts = parts_per_bin(config);
  std::vector<StoredSong> songs;
  for (const DataSet& set : config.sets) {
    if (!set.trains()) continue;
    Recordings recordings = prepare_recordings(config, set, Split::kTrain);
    if (recordings.present.empty()) fail("sets.{}: no training song matches {}", set.name, set.audio);
    if (!recordings.missing.empty()) progress.print(describe_missing(set, recordings));
    for (Recording& recording : recordings.present) {
      fs::path file = config.store / (parts == 2 ? "complex" : "magnitude") / set.name / (recording.id + ".h5");
      songs.push_back({&set, std::move(recording), std::move(file)});
    }
  }
  std::atomic<int> done = 0;
  ThreadPool(config.threads).parallel_for(songs.size(), [&](std::size_t i, int) {
    const std::string source = source_of(songs[i]);
    if (!find_stored(songs[i], source)) compute_and_store(songs[i], source, parts);
    progress.update(++done / static_cast<double>(songs.size()));
  });
  return songs;
}

void read_stored_frames(const StoredSong& song, std::span<std::uint16_t> values) {
  with_hdf5(song.file, [&] {
    const HighFive::File file(song.file.string());
    const auto frames = file.getDataSet(kFrames);
    if (frames.getElementCount() != values.size()) fail("{}: its frames have the wrong shape", song.file.string());
    frames.read_raw(values.data(), Float16());
  });
}

}  // namespace neume
