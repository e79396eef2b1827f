#include "train/data_sets.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/grid.h"
#include "notes/note_files.h"
#include "train/placeholders.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kId = "{id}";
constexpr std::string_view kSplit = "{split}";
constexpr double kPitchLabelS = 0.02;

bool has(const std::string& pattern, std::string_view field) { return pattern.find(field) != std::string::npos; }

/// The ids for which `pattern` names a file.
std::set<std::string> ids_matching(const std::string& pattern) {
  const std::size_t at = pattern.find(kId);
  const fs::path before = pattern.substr(0, at);
  const std::string prefix = before.filename().string();
  const std::string suffix = pattern.substr(at + kId.size(), pattern.find('/', at) - at - kId.size());
  std::set<std::string> ids;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(before.has_parent_path() ? before.parent_path() : ".", no_folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || name.size() <= prefix.size() + suffix.size()) continue;
    if (!name.starts_with(prefix) || !name.ends_with(suffix)) continue;
    const std::string id = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
    if (fs::exists(fill(pattern, {{kId, id}}))) ids.insert(id);
  }
  return ids;
}

std::optional<long> whole_number(std::string_view text) {
  long value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

bool selects(std::string_view selector, std::string_view id) {
  if (selector.ends_with('*')) return id.starts_with(selector.substr(0, selector.size() - 1));
  const std::size_t dash = selector.find('-');
  if (dash == std::string_view::npos || selector == id) return selector == id;
  const auto first = whole_number(selector.substr(0, dash));
  const auto last = whole_number(selector.substr(dash + 1));
  const auto number = whole_number(id);
  return first && last && number && *first <= *number && *number <= *last;
}

bool belongs(const DataSet& set, Split split, const std::string& id) {
  const auto unlisted = [&](Split which) { return !set.splits.contains(which) || set.splits.at(which).empty(); };
  const auto listed = [&](Split which) {
    return !unlisted(which) &&
           std::ranges::any_of(set.splits.at(which), [&](const auto& selector) { return selects(selector, id); });
  };
  if (split != Split::kTest && listed(Split::kTest)) return false;
  if (split == Split::kTrain && listed(Split::kValid)) return false;
  return listed(split) || (unlisted(split) && (split == Split::kTrain || has(set.audio, kSplit)));
}

std::vector<float> read_frame_pitch(const fs::path& path) {
  std::istringstream in(read_file(path));
  std::vector<float> pitch;
  while (!(in >> std::ws).eof()) {
    float& value = pitch.emplace_back();
    if (!(in >> value) || value < 0 || value >= 128)
      fail("{}: value {} is not a MIDI pitch or 0", path.string(), pitch.size());
  }
  if (pitch.empty()) fail("{}: the file is empty", path.string());
  return pitch;
}

float frame_pitch_at(const std::vector<float>& labels, double seconds) {
  const auto index = std::lround(seconds / kPitchLabelS) - 1;
  return index >= 0 && index < std::ssize(labels) ? labels[index] : 0;
}

}  // namespace

std::string fingerprint(const fs::path& file) {
  return fmt::format("{} bytes, modified {}", fs::file_size(file),
                     static_cast<std::int64_t>(fs::last_write_time(file).time_since_epoch().count()));
}

Recordings find_recordings(const DataSet& set, Split split) {
  const auto in_split = [&](const std::string& pattern) {
    return fill(pattern, {{kSplit, std::string(name_of(kSplits, split))}});
  };
  const std::set<std::string> recorded = ids_matching(in_split(set.audio));
  std::set<std::string> ids = recorded;
  std::map<std::string, std::vector<Note>> listed_notes;
  if (has(set.notes, kId)) {
    ids.merge(ids_matching(in_split(set.notes)));
  } else if (!set.notes.empty()) {
    for (Song& song : read_songs(in_split(set.notes))) {
      ids.insert(song.id);
      listed_notes[song.id] = std::move(song.notes);
    }
  }

  Recordings recordings;
  for (const std::string& id : ids) {
    if (!belongs(set, split, id)) continue;
    if (!recorded.contains(id)) {
      recordings.missing.push_back(id);
      continue;
    }
    const auto path = [&](const std::string& pattern) { return fill(in_split(pattern), {{kId, id}}); };
    Recording& recording = recordings.present.emplace_back(Recording{id, path(set.audio)});
    recording.backing = path(set.backing);
    if (has(set.notes, kId)) {
      recording.notes = read_notes(path(set.notes));
    } else if (!set.notes.empty()) {
      if (!listed_notes.contains(id)) fail("{}: it has no labels for song {}", in_split(set.notes), id);
      recording.notes = std::move(listed_notes[id]);
    }
    for (Note& note : recording.notes) {
      note.onset_s = std::max(0.0, note.onset_s + set.shift_s);
      note.offset_s += set.shift_s;
    }
    std::erase_if(recording.notes, [](const Note& note) { return note.offset_s <= 0; });
    if (!set.frame_pitch.empty()) recording.frame_pitch = read_frame_pitch(path(set.frame_pitch));
  }
  return recordings;
}

std::string describe_missing(const DataSet& set, const Recordings& recordings) {
  return fmt::format("{}: left out {} labelled songs that have no audio at {}: {}", set.name, recordings.missing.size(),
                     set.audio, fmt::join(recordings.missing, " "));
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
