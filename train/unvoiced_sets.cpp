#include "train/unvoiced_sets.h"

#include <nlohmann/json.hpp>

#include "audio/reader.h"
#include "base/progress.h"
#include "infer/unvoiced.h"
#include "models/torch_device.h"
#include "train/separated_sets.h"

namespace neume {
namespace {

/// Of all splits.
std::vector<UnvoicedSegment> labelled_segments(const DataSet& set) {
  std::vector<UnvoicedSegment> all;
  for (const auto& [name, split] : kSplits) {
    for (const Recording& recording : find_recordings(set, split).present) {
      const auto segments = unvoiced_segments(read_unvoiced_frames(recording.unvoiced));
      all.append_range(segments);
    }
  }
  return all;
}

double mean_duration_ms(std::span<const UnvoicedSegment> segments) {
  double total_s = 0;
  for (const UnvoicedSegment& segment : segments) total_s += segment.end_s - segment.start_s;
  return segments.empty() ? 0 : 1000 * total_s / static_cast<double>(segments.size());
}

nlohmann::ordered_json unvoiced_score_as_json(const UnvoicedScore& score) {
  return {{"prior", score.prior}, {"precision", score.precision}, {"recall", score.recall}};
}

}  // namespace

void read_unvoiced_clips(const UnvoicedModule& reader, const Config& config, const DataSet& set, Split split,
                         std::vector<UnvoicedClip>& clips) {
  double bytes = 0;
  for (const UnvoicedClip& clip : clips) bytes += static_cast<double>(clip.features_TF.nbytes());
  Progress progress(set.name);
  const Recordings recordings = prepare_recordings(config, set, split);
  if (!recordings.missing.empty()) progress.print(describe_missing(set, recordings));
  for (double done = 0; const Recording& recording : recordings.present) {
    UnvoicedClip& clip =
        clips.emplace_back(UnvoicedClip{.set = &set, .labels = read_unvoiced_frames(recording.unvoiced)});
    AudioReader audio(recording.audio, {.sample_rate_hz = kUnvoicedRateHz, .channel = set.prepared_channel()});
    clip.features_TF = reader.features(std::bind_front(&AudioReader::read, &audio), kUnvoicedRateHz, torch::kCPU);
    const std::size_t frames = clip.features_TF.size(0) - 1;
    check_unvoiced_length(recording.unvoiced, clip.labels, frames);
    clip.labels.resize(std::min(clip.labels.size(), frames));
    bytes += static_cast<double>(clip.features_TF.nbytes());
    if (bytes > config.train.memory_gb * 1e9) {
      fail("the features take more than train.memory_gb, which is {}; an hour takes up to 0.1 GB",
           config.train.memory_gb);
    }
    progress.update(++done / static_cast<double>(recordings.present.size()));
  }
}

std::vector<JudgedClip> judge_clips(UnvoicedModule& module, std::span<const UnvoicedClip> clips) {
  std::vector<JudgedClip> judged;
  judged.reserve(clips.size());
  for (const UnvoicedClip& clip : clips) judged.push_back({module.log_odds(clip.features_TF), clip.labels});
  return judged;
}

Findings benchmark_unvoiced(const Checkpoint& checkpoint, const Config& config, Split split) {
  const UnvoicedDecoding decoding = UnvoicedDecoding::read(checkpoint);
  if (config.model.architecture != kUnvoiced) {
    fail<UsageError>("the model finds unvoiced frames; score it with a config whose architecture is {}", kUnvoiced);
  }
  const Device device = open_torch_device(parse_device(config.device), config.threads);
  const OnDevice on_device(device);
  const auto module = load_unvoiced_module(checkpoint, torch_device(device));
  std::string text;
  nlohmann::ordered_json sets;
  for (const DataSet& set : config.sets) {
    std::vector<UnvoicedClip> clips;
    read_unvoiced_clips(*module, config, set, split, clips);
    if (clips.empty()) continue;
    const std::vector<JudgedClip> judged = judge_clips(*module, clips);
    const UnvoicedScore balanced = balance_unvoiced(judged, decoding.transitions);
    const UnvoicedScore as_saved = score_unvoiced(judged, decoding.transitions, decoding.prior);
    const std::vector<UnvoicedSegment> segments = labelled_segments(set);
    text += fmt::format(
        "{}, all splits: {} labelled unvoiced segments, with a mean of {:.1f} ms\n"
        "{} split, {} clips: R-precision {:.2f}%, at the prior {:.2f}\n"
        "At the model's own prior, {:.2f}: precision {:.2f}%, recall {:.2f}%\n",
        set.name, segments.size(), mean_duration_ms(segments), name_of(kSplits, split), clips.size(),
        100 * balanced.precision, balanced.prior, as_saved.prior, 100 * as_saved.precision, 100 * as_saved.recall);
    auto& entry = sets[set.name] = {{"labelled_segments", segments.size()},
                                    {"mean_segment_ms", mean_duration_ms(segments)},
                                    {"clips", clips.size()},
                                    {"r_precision", balanced.precision},
                                    {"at_own_prior", unvoiced_score_as_json(as_saved)}};
    for (const UnvoicedScore& score : unvoiced_curve(judged, decoding.transitions)) {
      entry["curve"].push_back(unvoiced_score_as_json(score));
    }
  }
  if (text.empty()) fail("no set has clips to score in the {} split", name_of(kSplits, split));
  return {text, sets.dump(2) + "\n"};
}

}  // namespace neume
