#include "train/evaluation.h"

#include <map>

#include "base/progress.h"
#include "infer/frame_finder.h"
#include "notes/tuning.h"
#include "train/separated_sets.h"

namespace neume {

std::vector<Note> HeardSet::estimate(std::size_t song, const DecoderOptions& decoder) const {
  if (frames.empty()) {
    std::vector<Note> shifted = notes[song];
    for (Note& note : shifted) note.onset_s += decoder.shift_s, note.offset_s += decoder.shift_s;
    return shifted;
  }
  std::vector<Note> decoded = decode_notes(frames[song], decoder);
  if (set->pitch == Pitch::kScore) round_to_score(decoded);
  return decoded;
}

bool is_in_scope(const DataSet& set, Scope scope) {
  return set.singing ? !set.notes.empty() && !set.model_labelled : scope == Scope::kAll;
}

Hearing hear_split(const Checkpoint& checkpoint, const Config& config, Split split, Scope scope) {
  FrameFinder finder(checkpoint, {.device = config.device, .threads = config.threads});
  Hearing hearing{checkpoint.decoder};
  for (const DataSet& set : config.sets) {
    if (!is_in_scope(set, scope)) continue;
    Progress progress(set.name);
    HeardSet heard{&set, split, prepare_recordings(config, set, split)};
    Recordings& recordings = heard.recordings;
    std::map<std::size_t, std::string, std::greater<>> faults;
    Job job{.channel = set.prepared_channel(),
            .on_error = [&](std::size_t song, const std::string& message) { faults[song] = message; },
            .on_progress = [&](double fraction) { progress.update(fraction); }};
    for (const Recording& recording : recordings.present) job.sources.push_back({recording.audio});
    if (!job.sources.empty()) heard.frames = finder.frames(job);
    for (const auto& [song, fault] : faults) {
      heard.frames.erase(heard.frames.begin() + static_cast<std::ptrdiff_t>(song));
      recordings.skip(recordings.present[song].id, fault);
    }
    if (!recordings.missing.empty()) progress.print(describe_missing(set, recordings));
    if (!recordings.present.empty()) hearing.sets.push_back(std::move(heard));
  }
  return hearing;
}

MeanF1 mean_f1(const std::vector<HeardSet>& sets, const DecoderOptions& decoder) {
  MeanF1 mean;
  for (const HeardSet& heard : sets) {
    const std::vector<Recording>& songs = heard.recordings.present;
    const double share = 1 / static_cast<double>(sets.size() * songs.size());
    for (std::size_t song = 0; song < songs.size(); ++song) {
      const Scores scores = score_notes(songs[song].notes, heard.estimate(song, decoder));
      mean.onset += share * scores.onset.f1;
      mean.onset_pitch += share * scores.onset_pitch.f1;
      mean.onset_pitch_offset += share * scores.onset_pitch_offset.f1;
    }
  }
  return mean;
}

std::optional<double> validation_score(const Checkpoint& checkpoint, const Config& config) {
  const auto [decoder, sets] = hear_split(checkpoint, config, Split::kValid, Scope::kSinging);
  if (sets.empty()) return std::nullopt;
  const MeanF1 mean = mean_f1(sets, decoder);
  return (mean.onset + mean.onset_pitch + mean.onset_pitch_offset) / 3;
}

}  // namespace neume
