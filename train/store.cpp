#include "train/store.h"

#include <c10/util/Half.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include "audio/reader.h"
#include "base/progress.h"
#include "base/thread_pool.h"
#include "infer/features.h"
#include "notes/text.h"
#include "train/separated_sets.h"
#include "train/store_folder.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

/// A song cannot be used, though the others may be.
class SongFault : public Error {
 public:
  using Error::Error;
};

/// The level of the samples that pass.
struct LevelMeter {
  float peak = 0;
  double energy = 0;
  std::size_t count = 0;

  void add(std::span<const float> samples) {
    constexpr std::size_t kBlock = 4096;  // Short enough to sum in floats.
    count += samples.size();
    for (std::size_t start = 0; start < samples.size(); start += kBlock) {
      const float* values = &samples[start];
      const std::size_t size = std::min(kBlock, samples.size() - start);
      float most = 0, sum = 0;
#pragma omp simd reduction(max : most) reduction(+ : sum)
      for (std::size_t i = 0; i < size; ++i) {
        const float magnitude = std::abs(values[i]);
        most = magnitude > most ? magnitude : most;
        sum += magnitude * magnitude;
      }
      peak = std::max(peak, most);
      energy += sum;
    }
  }
};

/// The CQT is linear, so the audio streams through once and its frames are scaled by its peak afterwards.
std::vector<std::uint16_t> compute_cqt(StoredSong& song) {
  LevelMeter level;
  const auto metered = [&](SampleSource source) -> SampleSource {
    return [&level, source = std::move(source)](std::span<float> samples) {
      const std::size_t count = source(samples);
      level.add(samples.first(count));
      return count;
    };
  };
  AudioReader reader(song.recording.audio, {.channel = song.set->prepared_channel(), .filter = metered});
  const auto output = song.header.parts_per_bin == 2 ? Cqt::Output::kComplex : Cqt::Output::kMagnitude;
  const std::vector<float> values = cqt_frames(reader, Device::cpu(1), output);

  const float gain = level.energy > 0 ? 1 / level.peak : 0;
  song.header.frames = frame_count(level.count);
  song.header.rms = gain == 0 ? 0 : gain * static_cast<float>(std::sqrt(level.energy / level.count));
  std::vector<std::uint16_t> halves(values.size());
  std::ranges::transform(values, halves.begin(), [gain](float value) { return c10::Half(gain * value).x; });
  return halves;
}

template <typename Read>
auto reading_audio(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw SongFault(error.what());
  }
}

std::string hash_of_labels(const StoredSong& song) {
  std::vector<double> values{song.set->shift_s};
  for (const Note& note : song.recording.notes) {
    values.insert(values.end(), {note.onset_s, note.offset_s, note.pitch_midi});
  }
  values.append_range(song.recording.frame_pitch);
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  return fmt::format("{:x}", std::hash<std::string_view>()(bytes));
}

/// Compares the song with its file, and takes its length and level from there.
StoreState inspect_stored(StoredSong& song, Progress& progress) {
  if (!fs::exists(song.file)) return StoreState::kNew;
  try {
    const std::optional<SongHeader> stored = read_song_header(song.file);
    if (!stored || stored->parts_per_bin != song.header.parts_per_bin) return StoreState::kOtherFrontEnd;
    if (stored->source != song.header.source) return StoreState::kOtherAudio;
    song.header.frames = stored->frames;
    song.header.rms = stored->rms;
    return stored->labels == song.header.labels ? StoreState::kCurrent : StoreState::kOtherLabels;
  } catch (const DamagedStore& damage) {
    progress.print(on_one_line(fmt::format("{}; computing it again", damage.what())));
    return StoreState::kDamaged;
  }
}

void check_labels_fit(const StoredSong& song, Progress& progress) {
  const Recording& recording = song.recording;
  if (recording.notes.empty()) return;
  if (song.header.rms == 0) fail<SongFault>("{} is empty or silent, but has notes", recording.audio.string());
  const double end_s = static_cast<double>(song.header.frames) * kFrameS;
  const auto late = std::ranges::count_if(recording.notes, [&](const Note& note) { return note.onset_s > end_s; });
  if (late == std::ssize(recording.notes)) {
    fail<SongFault>("{} ends at {:.1f} s, before its first note", recording.audio.string(), end_s);
  }
  if (late > 0) {
    progress.print(on_one_line(fmt::format("{}: song {} ends at {:.1f} s, before the last {} of its {} notes",
                                           song.set->name, recording.id, end_s, late, recording.notes.size())));
  }
}

void update_stored(StoredSong& song, StoreScope scope, Progress& progress) {
  SongHeader& header = song.header;
  header.source = fmt::format("{}, channel {}", reading_audio([&] { return fingerprint(song.recording.audio); }),
                              song.set->channel);
  header.labels = hash_of_labels(song);
  song.was = inspect_stored(song, progress);
  const bool has_features = song.was == StoreState::kCurrent || song.was == StoreState::kOtherLabels;
  std::vector<std::uint16_t> cqt;
  if (!has_features) cqt = reading_audio([&] { return compute_cqt(song); });
  check_labels_fit(song, progress);
  if (has_features) {
    if (song.was == StoreState::kCurrent || scope == StoreScope::kFeatures) return;
    cqt.resize(header.frames * kBins * header.parts_per_bin);
    read_song_cqt(song.file, header, cqt);
  }
  const std::vector<FrameTarget> targets = targets_of(song.recording, *song.set, header.frames);
  write_song_file(song.file, header, {song.recording.id, cqt, song.recording.notes, targets});
}

}  // namespace

fs::path store_folder(const Config& config, const DataSet& set) {
  return config.store / (parts_per_bin(config) == 2 ? "complex" : "magnitude") / set.name;
}

StoredSplit store_split(const Config& config, const DataSet& set, Split split, StoreScope scope) {
  Recordings recordings = prepare_recordings(config, set, split);
  const fs::path folder = store_folder(config, set) / (set.has_split_folders() ? name_of(kSplits, split) : "");
  std::vector<StoredSong> songs;
  songs.reserve(recordings.present.size());
  for (const Recording& recording : recordings.present) {
    songs.push_back({&set, recording, folder / (recording.id + ".h5"), {.parts_per_bin = parts_per_bin(config)}});
  }

  Progress progress("Preparing " + set.name);
  std::vector<std::string> faults(songs.size());
  if (!songs.empty()) {
    const FolderTurn turn(store_folder(config, set));
    std::atomic<int> done = 0;
    ThreadPool(config.threads).parallel_for(songs.size(), [&](std::size_t i, int) {
      try {
        update_stored(songs[i], scope, progress);
      } catch (const SongFault& fault) {
        faults[i] = fault.what();
      }
      progress.update(++done / static_cast<double>(songs.size()));
    });
  }

  std::vector<StoredSong> sound;
  for (std::size_t i = 0; i < songs.size(); ++i) {
    faults[i].empty() ? sound.push_back(std::move(songs[i])) : recordings.skip(songs[i].recording.id, faults[i]);
  }
  const bool hopeless = sound.empty() && split == Split::kTrain && set.trains();
  if (hopeless && recordings.faults.empty()) fail("sets.{}: no training song matches {}", set.name, set.audio);
  if (!recordings.missing.empty()) progress.print(describe_missing(set, recordings));
  if (hopeless) fail("sets.{}: no training song can be used", set.name);
  return {std::move(sound), recordings.missing.size(), recordings.faults.size()};
}

std::vector<StoredSong> prepare_store(const Config& config) {
  std::vector<StoredSong> songs;
  for (const DataSet& set : config.sets) {
    if (!set.trains()) continue;
    std::ranges::move(store_split(config, set, Split::kTrain, StoreScope::kFeatures).songs, std::back_inserter(songs));
  }
  return songs;
}

}  // namespace neume
