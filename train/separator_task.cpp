// The task of the separator: the spectrum of a mix in; the voice's out.

#include <atomic>

#include "base/progress.h"
#include "base/thread_pool.h"
#include "models/separator.h"
#include "models/torch_device.h"
#include "train/equaliser.h"
#include "train/stems.h"
#include "train/task.h"

namespace neume {
namespace {

using torch::Tensor;

/// An error this far below the mix stops counting, so that easy crops do not drown out the hard ones.
constexpr double kGoodEnoughDb = -23;
/// The share of crops that start with digital silence, as every recording does, and the share that end with it.
constexpr double kEdgeChance = 0.05;

/// The stems of a set's songs. One that the set lacks is empty.
using HalfStems = std::array<std::vector<c10::Half>, 2>;
enum Stem { kVoice, kBacking };

std::vector<HalfStems> read_set(const DataSet& set, const Config& config, std::atomic<std::int64_t>& bytes) {
  Progress progress(set.name);
  const Recordings found = find_recordings(set, Split::kTrain);
  if (!found.missing.empty()) progress.print(describe_missing(set, found));
  const std::vector<Recording>& recordings = found.present;
  if (recordings.empty()) fail("sets.{}: no training song matches {}", set.name, set.audio);
  std::vector<HalfStems> songs(recordings.size());
  std::atomic<int> done = 0;
  ThreadPool(config.threads).parallel_for(songs.size(), [&](std::size_t i, int) {
    const auto [voice, backing] = read_stems(set, recordings[i]);
    const std::int64_t held = bytes += 2 * (std::ssize(voice) + std::ssize(backing));
    if (static_cast<double>(held) > config.train.memory_gb * 1e9) {
      fail("the stems take more than train.memory_gb, which is {}; an hour takes 0.32 GB", config.train.memory_gb);
    }
    songs[i][kVoice].assign(voice.begin(), voice.end());
    songs[i][kBacking].assign(backing.begin(), backing.end());
    progress.update(++done / static_cast<double>(songs.size()));
  });
  return songs;
}

/// Where crops come from. Each member is [crops, 1, 1].
struct Places {
  Tensor set, start, speed;

  Places replaced(const Tensor& where, const Places& other) const {
    return {other.set.where(where, set), other.start.where(where, start), other.speed.where(where, speed)};
  }
};

/// The waveforms of all training songs on one device, with each set's voices end to end, and its backings likewise.
/// Drawing from it never waits for that device.
class StemCorpus {
 public:
  StemCorpus(const Config& config, std::int64_t crop_samples, torch::Device device)
      : speed_(config.augment.speed), times_(torch::arange(crop_samples, torch::TensorOptions(device).dtype<float>())) {
    const auto longest_crop = static_cast<std::int64_t>(static_cast<double>(crop_samples) * speed_.high) + 2;
    std::atomic<std::int64_t> bytes = 0;
    std::vector<Tensor> pieces;
    std::vector<std::int64_t> firsts, rooms;
    std::vector<double> weights, chances;
    std::int64_t end = 0;
    for (const DataSet& set : config.sets) {
      if (!set.trains()) continue;
      std::vector<HalfStems> songs = read_set(set, config, bytes);
      std::int64_t length = 0;
      for (const Stem stem : {kVoice, kBacking}) {
        const bool present = stem == kVoice ? set.singing : set.has_backing();
        firsts.push_back(present ? end : -1);
        if (!present) continue;
        pieces.push_back(join(songs, stem, longest_crop).to(device));
        length = pieces.back().size(0);
        end += length;
      }
      rooms.push_back(length - longest_crop);
      weights.insert(weights.end(), {set.weight, set.backing_weight});
      chances.push_back(set.backing_chance);
    }
    samples_ = torch::cat(pieces);
    firsts_2S_ = torch::tensor(firsts).view({-1, 2}).t().contiguous().to(device);
    rooms_S_ = torch::tensor(rooms).to(device);
    const Tensor cumulative = torch::tensor(weights, torch::kDouble).view({-1, 2}).t().cumsum(1);
    odds_2S_ = (cumulative / cumulative.narrow(1, -1, 1)).nan_to_num(1).to(torch::kFloat).contiguous().to(device);
    backing_chances_S_ = torch::tensor(chances, torch::kFloat).to(device);
  }

  /// Picks each crop's set by its `weight` for a voice or its `backing_weight`, and a place in that set at random.
  Places pick(Stem stem, const Draws& draws) const {
    const Tensor set = torch::searchsorted(odds_2S_[stem], draws.uniform(), /*out_int32=*/false, /*right=*/true);
    const Tensor start = (draws.uniform().to(torch::kDouble) * rooms_S_.take(set)).to(torch::kLong);
    return {set, start, draws.log_uniform(speed_)};
  }

  Tensor backing_chance(const Places& places) const { return backing_chances_S_.take(places.set); }

  /// [crops, samples], played faster or slower as a tape is. Silent where the set lacks the stem.
  Tensor play(Stem stem, const Places& places) const {
    const Tensor first = firsts_2S_[stem].take(places.set);
    const Tensor position = places.speed * times_;
    const Tensor before = position.to(torch::kLong).add_((first + places.start) * first.ge(0));
    const Tensor played =
        samples_.take(before).lerp_(samples_.slice(0, 1).take(before), position.frac().to(torch::kHalf));
    return (played * first.ge(0).to(torch::kFloat)).squeeze(1);
  }

 private:
  /// Empties `stem` of each song into one array, which zeros fill up to `least` samples.
  static Tensor join(std::vector<HalfStems>& songs, Stem stem, std::int64_t least) {
    std::int64_t length = 0;
    for (const HalfStems& song : songs) length += std::ssize(song[stem]);
    const Tensor joined = torch::zeros({std::max(length, least)}, torch::kHalf);
    c10::Half* next = joined.data_ptr<c10::Half>();
    for (HalfStems& song : songs) next = std::ranges::copy(std::exchange(song[stem], {}), next).out;
    return joined;
  }

  Range speed_;
  Tensor times_;      ///< 0, 1, 2... for the samples of a crop.
  Tensor samples_;    ///< In fp16.
  Tensor firsts_2S_;  ///< For each stem, where each set begins; -1 if it lacks the stem.
  Tensor rooms_S_;    ///< How far into each set a crop may start.
  Tensor odds_2S_;    ///< For each stem, the cumulative probability of the sets.
  Tensor backing_chances_S_;
};

/// The error against the mix in decibels, as the mean of two measures: by power, as SDR has it, and by magnitude, which
/// gives the faint upper partials a say.
Tensor separation_loss(const Tensor& error_power_BTF, const Tensor& mix_power_BTF) {
  constexpr double kTiny = 1e-6;
  const double floor = Draws::amplitude(kGoodEnoughDb);
  const auto ratio = [](const Tensor& error, const Tensor& mix) { return error.mean({1, 2}) / mix.mean({1, 2}); };
  const Tensor error = error_power_BTF + kTiny;
  const Tensor mix = mix_power_BTF + kTiny;
  return (5 * (ratio(error, mix) + floor * floor).log10() + 10 * (ratio(error.sqrt(), mix.sqrt()) + floor).log10())
      .mean();
}

class SeparatorTask final : public TaskOf<MaskNetwork> {
 public:
  SeparatorTask(const Config& config, torch::Device device)
      : TaskOf(config, make_mask_network, device),
        frames_(config.train.frames + config.train.frames % 2),
        corpus_(config, (frames_ - 1) * kStftHopSamples + kStftWindowSamples, device),
        draws_(config.train.batch, device),
        equaliser_(octave_places().to(device), config.augment.equaliser_db),
        progress_T1_(torch::linspace(0, 1, frames_, device).unsqueeze(1)) {}

  Tensor loss() override {
    const AugmentOptions& augment = config_.augment;
    const Places lead = corpus_.pick(kVoice, draws_);
    const Places behind =
        lead.replaced(draws_.uniform() < corpus_.backing_chance(lead), corpus_.pick(kBacking, draws_));
    const Tensor heard = progress_T1_.ge(silent_share()) & progress_T1_.le(1 - silent_share());
    const Tensor voice = spectrum(kVoice, lead, heard & ~draws_.chance(augment.mute_chance));
    const Tensor mix = voice + spectrum(kBacking, behind, heard * draws_.gain(augment.backing_db));

    const Tensor power = power_of(torch::view_as_complex(mix));
    const Tensor mask = predict(power);
    const auto error = [&](int part) { return (mask * mix.select(3, part) - voice.select(3, part)).square(); };
    return separation_loss(error(0) + error(1), power);
  }

  std::optional<double> validate(const Checkpoint& checkpoint) const override {
    const auto scores = score_separator(checkpoint, config_, Split::kValid);
    if (scores.empty()) return std::nullopt;
    double sum = 0;
    for (const SeparationScore& score : scores) sum += score.mean_db;
    return sum / static_cast<double>(scores.size());
  }

 private:
  /// Each bin's place among the seven octaves below the top one.
  static Tensor octave_places() { return (torch::linspace(0, 1, kMaskBins).log2() / 7 + 1).clamp_min(0); }

  /// Of each crop, at one end: up to a half, and below 0 for most.
  Tensor silent_share() const { return draws_.uniform({0.5 - 0.5 / kEdgeChance, 0.5}); }

  /// [crops, frames, kMaskBins, real and imaginary]
  Tensor spectrum(Stem stem, const Places& places, const Tensor& gain_BT1) const {
    const Tensor bins = short_time_spectrum(corpus_.play(stem, places)).slice(2, 0, kMaskBins);
    return (torch::view_as_real(bins) * (equaliser_.draw(config_.train.batch) * gain_BT1).unsqueeze(3)).contiguous();
  }

  std::int64_t frames_;
  StemCorpus corpus_;
  Draws draws_;
  Equaliser equaliser_;
  Tensor progress_T1_;  ///< From 0 to 1 over the frames of a crop.
};

}  // namespace

std::unique_ptr<Task> make_separator_task(const Config& config, const Device& device) {
  return std::make_unique<SeparatorTask>(config, torch_device(device));
}

}  // namespace neume
