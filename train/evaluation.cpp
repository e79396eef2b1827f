#include "train/evaluation.h"

#include "base/grid.h"
#include "base/progress.h"
#include "infer/frame_finder.h"
#include "notes/tuning.h"
#include "train/separated_sets.h"

namespace neume {
namespace {

constexpr int kThresholdSteps = 50;

/// The mean of `measure` over the scores of the sets.
template <typename Measure>
double mean_over_sets(const std::vector<HeardSet>& sets, const DecoderOptions& decoder, Measure measure) {
  double sum = 0;
  for (const HeardSet& heard : sets) sum += measure(score_set(heard, decoder).overall.scores);
  return sum / static_cast<double>(sets.size());
}

}  // namespace

std::vector<HeardSet> hear_split(const Checkpoint& checkpoint, const Config& config, Split split, Scope scope) {
  FrameFinder finder(checkpoint, {.device = config.device, .threads = config.threads});
  std::vector<HeardSet> sets;
  for (const DataSet& set : config.sets) {
    if (set.singing ? set.notes.empty() || set.model_labelled : scope == Scope::kSinging) continue;
    Progress progress(set.name);
    Recordings recordings = prepare_recordings(config, set, split);
    if (!recordings.missing.empty()) progress.print(describe_missing(set, recordings));
    if (recordings.present.empty()) continue;

    HeardSet& heard = sets.emplace_back(HeardSet{.set = &set, .missing_songs = recordings.missing.size()});
    Job job{.channel = set.prepared_channel(), .on_progress = [&](double fraction) { progress.update(fraction); }};
    for (Recording& recording : recordings.present) {
      job.sources.push_back({recording.audio});
      heard.references.push_back({recording.id, std::move(recording.notes)});
    }
    heard.frames = finder.frames(job);
  }
  return sets;
}

Report score_set(const HeardSet& heard, const DecoderOptions& decoder) {
  std::vector<Song> estimates;
  for (std::size_t i = 0; i < heard.frames.size(); ++i) {
    estimates.push_back({heard.references[i].id, decode_notes(heard.frames[i], decoder)});
    if (!heard.set->sung_pitch) round_to_score(estimates.back().notes);
  }
  return score_songs(heard.references, estimates);
}

double notes_per_minute(const HeardSet& heard, const DecoderOptions& decoder) {
  double notes = 0;
  double minutes = 0;
  for (const auto& frames : heard.frames) {
    notes += static_cast<double>(decode_notes(frames, decoder).size());
    minutes += static_cast<double>(frames.size()) * kFrameS / 60;
  }
  return notes / minutes;
}

std::optional<double> validation_score(const Checkpoint& checkpoint, const Config& config) {
  const auto sets = hear_split(checkpoint, config, Split::kValid, Scope::kSinging);
  if (sets.empty()) return std::nullopt;
  return mean_over_sets(sets, checkpoint.decoder, [](const Scores& scores) {
    return (scores.onset.f1 + scores.onset_pitch.f1 + scores.onset_pitch_offset.f1) / 3;
  });
}

ThresholdSearch search_thresholds(const Checkpoint& checkpoint, const Config& config, Split split) {
  const auto sets = hear_split(checkpoint, config, split, Scope::kSinging);
  if (sets.empty()) fail("no set has songs with notes in the {} split", name_of(kSplits, split));
  ThresholdSearch search{checkpoint.decoder};
  const auto sweep = [&](float& threshold, Score Scores::* metric) {
    std::vector<ThresholdScore> curve;
    for (int step = 1; step < kThresholdSteps; ++step) {
      threshold = static_cast<float>(step) / kThresholdSteps;
      curve.push_back(
          {threshold, mean_over_sets(sets, search.best, [&](const Scores& all) { return (all.*metric).f1; })});
    }
    threshold = std::ranges::max(curve, {}, &ThresholdScore::f1).threshold;
    return curve;
  };
  search.onset = sweep(search.best.onset_threshold, &Scores::onset);
  if (search.best.rules != DecoderRules::kPaper) {
    search.silence = sweep(search.best.silence_threshold, &Scores::onset_pitch_offset);
  }
  return search;
}

}  // namespace neume
