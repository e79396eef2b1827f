#include "train/outside_outputs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/npy.h"
#include "base/progress.h"
#include "notes/song_sets.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

/// Onset and silence as probabilities, and a MIDI pitch.
constexpr std::int64_t kPlainColumns = 3;

std::vector<Frame> read_frame_outputs(const fs::path& file, DecoderOptions& decoder) {
  const Array outputs = read_npy_matrix(file);
  if (!std::ranges::all_of(outputs.values, [](float value) { return std::isfinite(value); })) {
    fail("{}: it holds values that are not finite", file.string());
  }
  const std::int64_t columns = outputs.shape[1];
  const bool logits = columns == output_count(Head::kPaper) || columns == output_count(Head::kPaperNone);
  if (!logits && columns != kPlainColumns) {
    fail("{}: its shape is {}; give a row of 3, 18 or 20 outputs for each frame", file.string(), outputs.shape);
  }
  decoder.rules = logits ? DecoderRules::kPaper : DecoderRules::kInterpolated;
  std::vector<Frame> frames(outputs.shape[0]);
  if (logits) {
    read_frames(columns == output_count(Head::kPaper) ? Head::kPaper : Head::kPaperNone, outputs.values, frames);
    return frames;
  }
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const float* row = &outputs.values[i * kPlainColumns];
    if (std::min({row[0], row[1], row[2]}) < 0 || std::max(row[0], row[1]) > 1 || row[2] > 127) {
      fail("{}: frame {} is not two probabilities and a MIDI pitch", file.string(), i);
    }
    frames[i] = {row[0], row[1], row[2], row[2] > 0 ? 1.0F : 0.0F};
  }
  return frames;
}

/// Fills `heard` from a folder of `<id>.npy`, or else from the note files at `place`.
void read_outputs(const fs::path& place, HeardSet& heard, DecoderOptions& decoder) {
  std::set<std::string> ids;
  for (const Recording& recording : heard.recordings.present) ids.insert(recording.id);
  const auto frames_file = [&](const std::string& id) { return place / (id + ".npy"); };
  const bool has_frames = std::ranges::any_of(ids, [&](const std::string& id) { return fs::exists(frames_file(id)); });
  std::map<std::string, std::vector<Note>> notes;
  if (!has_frames) {
    SongSet found = read_song_set({.path = place}, ids);
    if (!found.errors.empty()) throw Error(found.errors.front());
    for (Song& song : found.songs) notes[song.id] = std::move(song.notes);
  }
  for (const std::string& id : ids) {
    if (has_frames ? fs::exists(frames_file(id)) : notes.contains(id)) continue;
    heard.recordings.skip(id, fmt::format("{} has no output for it", place.string()));
  }
  for (const Recording& recording : heard.recordings.present) {
    if (has_frames) {
      heard.frames.push_back(read_frame_outputs(frames_file(recording.id), decoder));
    } else {
      heard.notes.push_back(std::move(notes[recording.id]));
    }
  }
}

Hearing read_outputs(const fs::path& place, const Config& config, Split split) {
  Hearing hearing;
  for (const DataSet& set : config.sets) {
    if (!is_in_scope(set, Scope::kSinging)) continue;
    HeardSet heard{&set, split, find_labels(set, split)};
    if (!heard.recordings.present.empty()) hearing.sets.push_back(std::move(heard));
  }
  const auto lacks_folder = [&](const HeardSet& heard) { return !fs::is_directory(place / heard.set->name); };
  const bool by_set = !std::ranges::all_of(hearing.sets, lacks_folder);
  if (by_set) std::erase_if(hearing.sets, lacks_folder);
  if (!by_set && hearing.sets.size() > 1) {
    fail<UsageError>("{}: say with --set which set it is for, or put each set's outputs in a folder of the set's name",
                     place.string());
  }
  for (HeardSet& heard : hearing.sets) {
    read_outputs(by_set ? place / heard.set->name : place, heard, hearing.decoder);
    if (heard.recordings.present.empty()) {
      fail("{}: it has no output for any song of {}'s {} split", place.string(), heard.set->name,
           name_of(kSplits, split));
    }
    if (!heard.recordings.missing.empty()) Progress("").print(describe_missing(*heard.set, heard.recordings));
  }
  return hearing;
}

}  // namespace

bool names_outputs(const std::string& model) {
  return !std::ranges::binary_search(shipped_models(), model) && (fs::is_directory(model) || note_format_of(model));
}

Hearing hear_model(const std::string& model, const Config& config, Split split, Scope scope) {
  if (names_outputs(model)) return read_outputs(model, config, split);
  return hear_split(read_checkpoint(find_checkpoint(model)), config, split, scope);
}

}  // namespace neume
