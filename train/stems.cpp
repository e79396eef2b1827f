#include "train/stems.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "audio/reader.h"
#include "base/progress.h"
#include "infer/separator.h"

namespace neume {
namespace {

double energy_of(std::span<const float> samples) {
  return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus(), [](double x) { return x * x; });
}

void scale_to_unit_rms(std::vector<float>& samples) {
  const double energy = energy_of(samples);
  if (energy == 0) return;
  const double gain = std::sqrt(static_cast<double>(samples.size()) / energy);
  for (float& sample : samples) sample = static_cast<float>(sample * gain);
}

double sdr_gained_db(Separator& separator, const Stems& stems) {
  std::vector<float> mix(stems.voice.size());
  std::ranges::transform(stems.voice, stems.backing, mix.begin(), std::plus());
  AudioReader reader(mix, kSampleRateHz);
  std::vector<float> error(mix.size());
  voice_of(separator, std::bind_front(&AudioReader::read, &reader))(error);
  std::ranges::transform(error, stems.voice, error.begin(), std::minus());
  return 10 * std::log10(energy_of(stems.backing) / energy_of(error));
}

}  // namespace

Stems read_stems(const DataSet& set, const Recording& recording) {
  Stems stems;
  (set.singing ? stems.voice : stems.backing) = read_audio(recording.audio, {.channel = set.channel});
  if (!set.backing.empty()) {
    stems.backing = read_audio(recording.backing, {.channel = set.backing_channel});
    const std::size_t length = std::max(stems.voice.size(), stems.backing.size());
    stems.voice.resize(length);
    stems.backing.resize(length);
  }
  scale_to_unit_rms(stems.voice);
  scale_to_unit_rms(stems.backing);
  return stems;
}

std::vector<SeparationScore> score_separator(const Checkpoint& checkpoint, const Config& config, Split split) {
  const auto separator = make_separator(checkpoint, config.device, config.threads);
  std::vector<SeparationScore> scores;
  for (const DataSet& set : config.sets) {
    if (set.backing.empty()) continue;
    Progress progress(set.name);
    const Recordings found = find_recordings(set, split);
    if (!found.missing.empty()) progress.print(describe_missing(set, found));
    const std::vector<Recording>& recordings = found.present;
    std::vector<double> gains;
    for (std::size_t i = 0; i < recordings.size(); ++i) {
      const Stems stems = read_stems(set, recordings[i]);
      if (energy_of(stems.voice) > 0 && energy_of(stems.backing) > 0) {
        gains.push_back(sdr_gained_db(*separator, stems));
      } else {
        progress.print(fmt::format("{}: left out {}, which has a silent stem", set.name, recordings[i].id));
      }
      progress.update(static_cast<double>(i + 1) / static_cast<double>(recordings.size()));
    }
    if (gains.empty()) continue;
    std::ranges::sort(gains);
    const std::size_t songs = gains.size();
    scores.push_back({set.name, songs, std::reduce(gains.begin(), gains.end()) / static_cast<double>(songs),
                      std::midpoint(gains[(songs - 1) / 2], gains[songs / 2])});
  }
  return scores;
}

Findings benchmark_separator(const Checkpoint& checkpoint, const Config& config, Split split) {
  const std::string_view split_name = name_of(kSplits, split);
  std::string text;
  nlohmann::ordered_json sets;
  for (const auto& [set, songs, mean_db, median_db] : score_separator(checkpoint, config, split)) {
    sets[set] = {{"songs", songs}, {"sdr_gained_db", mean_db}, {"median_sdr_gained_db", median_db}};
    text += fmt::format("{}, {} split, {} songs: {:.2f} dB of SDR gained on average, median {:.2f}\n", set, split_name,
                        songs, mean_db, median_db);
  }
  if (text.empty())
    fail("a separator is scored on sets with 'backing', and none has songs in the {} split", split_name);
  return {
      text +
          "SDR is 10 log10(|voice|^2 / |voice - estimate|^2) over a whole song, with no filter or rescaling. Voice and "
          "backing are mixed at equal energy, so the mix itself scores 0 dB.\n",
      sets.dump(2) + "\n"};
}

}  // namespace neume
