#include "train/data_sets.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "audio/folder.h"
#include "base/failures.h"
#include "base/grid.h"
#include "notes/text.h"
#include "train/label_files.h"
#include "train/path_pattern.h"
#include "train/placeholders.h"
#include "train/splits.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr double kPitchLabelS = 0.02;

bool has_note_extension(const fs::path& path) { return note_format_of(path).has_value(); }
bool has_pitch_extension(const fs::path& path) { return lower_case(path.extension().string()) == ".pv"; }
bool has_unvoiced_extension(const fs::path& path) { return lower_case(path.extension().string()) == ".unv"; }

/// The files that one key of a set matches.
class KeyFiles {
 public:
  KeyFiles() = default;
  KeyFiles(const std::string& pattern, const Placeholders& fields, bool (*is_of_kind)(const fs::path&))
      : pattern_(fill(pattern, fields)), files_(find_files(pattern_, is_of_kind)) {}

  bool has(const std::string& id) const { return files_.contains(id); }

  void add_ids_to(std::set<std::string>& ids) const {
    for (const auto& [id, paths] : files_) ids.insert(id);
  }

  /// Throws unless the song has exactly one.
  const fs::path& of(const std::string& id) const {
    const auto wanted = [&] { return fill(pattern_, {{kIdField, id}, {kPathField, id}}); };
    if (!has(id)) fail("there is no {}", wanted());
    const std::vector<fs::path>& paths = files_.at(id);
    if (paths.size() > 1) fail("both {} and {} match {}", paths[0].string(), paths[1].string(), wanted());
    return paths.front();
  }

 private:
  std::string pattern_;
  FilesById files_;
};

/// The files of one split of a set.
class SplitFiles {
 public:
  SplitFiles(const DataSet& set, Split split) : set_(set) {
    Placeholders fields{{kSplitField, std::string(name_of(kSplits, split))}};
    notes_ = {set.notes, fields, has_note_extension};
    if (has_song_field(set.notes)) {
      notes_.add_ids_to(ids_);
    } else if (notes_.has("")) {
      for (Song& song : read_labelled_songs(notes_.of(""), set)) {
        if (song.id.contains('/')) fields[kIdField] = kPathField;
        ids_.insert(song.id);
        listed_notes_[song.id] = std::move(song.notes);
      }
    }
    audio_ = {set.audio, fields, has_audio_extension};
    backing_ = {set.backing, fields, has_audio_extension};
    frame_pitch_ = {set.frame_pitch, fields, has_pitch_extension};
    unvoiced_ = {set.unvoiced, fields, has_unvoiced_extension};
    audio_.add_ids_to(ids_);
    unvoiced_.add_ids_to(ids_);
    frame_pitch_.add_ids_to(ids_);
    ids_ = songs_of_split(set, split, ids_);
    if (lists_notes() && std::ranges::any_of(ids_, [&](const std::string& id) { return audio_.has(id); })) {
      notes_.of("");  // Without it every song is useless, so say that once.
    }
  }

  const std::set<std::string>& ids() const { return ids_; }
  bool has_audio(const std::string& id) const { return audio_.has(id); }

  Recording read(const std::string& id, bool needs_audio) const {
    Recording recording{id};
    if (needs_audio) recording.audio = audio_.of(id);
    if (needs_audio && !set_.backing.empty()) recording.backing = backing_.of(id);
    if (!set_.unvoiced.empty()) recording.unvoiced = unvoiced_.of(id);
    if (!set_.notes.empty()) recording.notes = notes_of(id);
    for (Note& note : recording.notes) {
      note.onset_s = std::max(0.0, note.onset_s + set_.shift_s);
      note.offset_s += set_.shift_s;
    }
    std::erase_if(recording.notes, [](const Note& note) { return note.offset_s <= 0; });
    if (!set_.frame_pitch.empty()) recording.frame_pitch = read_frame_pitch(frame_pitch_.of(id));
    return recording;
  }

 private:
  bool lists_notes() const { return !set_.notes.empty() && !has_song_field(set_.notes); }

  std::vector<Note> notes_of(const std::string& id) const {
    if (lists_notes()) {
      if (!listed_notes_.contains(id)) fail("{} has no labels for it", notes_.of("").string());
      return listed_notes_.at(id);
    }
    std::vector<Song> songs = read_labelled_songs(notes_.of(id), set_);
    if (songs.size() != 1) fail("{}: holds {} songs, where one is needed", notes_.of(id).string(), songs.size());
    return std::move(songs.front().notes);
  }

  const DataSet& set_;
  KeyFiles audio_, backing_, notes_, frame_pitch_, unvoiced_;
  std::map<std::string, std::vector<Note>> listed_notes_;
  std::set<std::string> ids_;
};

float frame_pitch_at(const std::vector<float>& labels, double seconds) {
  const auto index = std::lround(seconds / kPitchLabelS) - 1;
  return index >= 0 && index < std::ssize(labels) ? labels[index] : 0;
}

Recordings find_songs(const DataSet& set, Split split, bool needs_audio) {
  const SplitFiles files(set, split);
  Recordings recordings;
  for (const std::string& id : files.ids()) {
    if (needs_audio && !files.has_audio(id)) {
      recordings.missing.push_back(id);
      continue;
    }
    if (const auto failure = failure_of([&] { recordings.present.push_back(files.read(id, needs_audio)); })) {
      recordings.skip(id, *failure);
    }
  }
  return recordings;
}

}  // namespace

void Recordings::skip(std::string id, std::string fault) {
  std::erase_if(present, [&](const Recording& recording) { return recording.id == id; });
  missing.push_back(id);
  faults.emplace(std::move(id), std::move(fault));
}

Recordings find_recordings(const DataSet& set, Split split) { return find_songs(set, split, true); }
Recordings find_labels(const DataSet& set, Split split) { return find_songs(set, split, false); }

std::string describe_missing(const DataSet& set, const Recordings& recordings) {
  std::vector<std::string> lines, ids = recordings.missing;
  std::erase_if(ids, [&](const std::string& id) { return recordings.faults.contains(id); });
  std::ranges::stable_sort(ids, {}, &std::string::size);  // So 9 comes before 10.
  if (!ids.empty()) {
    const bool all = recordings.present.empty() && recordings.faults.empty() && ids.size() > 1;
    lines.push_back(all ? fmt::format("skipped all {} songs of a split: no audio at {}", ids.size(), set.audio)
                        : fmt::format("skipped {}: no audio at {}", fmt::join(ids, ", "), set.audio));
  }
  std::map<std::string, std::vector<std::string>> ids_by_fault;
  for (const auto& [id, fault] : recordings.faults) ids_by_fault[fault].push_back(id);
  for (const auto& [fault, same] : ids_by_fault) {
    lines.push_back(fmt::format("skipped {}: {}", fmt::join(same, ", "), fault));
  }
  for (std::string& line : lines) line = on_one_line(fmt::format("{}: {}", set.name, line));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::vector<FrameTarget> targets_of(const Recording& recording, const DataSet& set, std::size_t frames) {
  std::vector<FrameTarget> targets = frame_targets(recording.notes, frames);
  for (std::size_t i = 0; i < frames && !recording.frame_pitch.empty(); ++i) {
    const float pitch = frame_pitch_at(recording.frame_pitch, static_cast<double>(i) * kFrameS - set.shift_s);
    if (set.notes.empty() || (pitch > 0 && targets[i].pitch_midi > 0)) targets[i].pitch_midi = pitch;
  }
  return targets;
}

}  // namespace neume
