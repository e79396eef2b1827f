#include "train/augment.h"

#include <algorithm>

#include "base/grid.h"
#include "infer/features.h"
#include "models/torch_device.h"
#include "train/random.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr int kNoiseFrames = 2048;
/// The time that a reverberant tail takes to fall by 60 dB, and its energy against the direct sound's.
constexpr Range kReverbTimeS{0.15, 1.5};
constexpr Range kReverbDb{-20, 0};
constexpr Range kEchoDelayS{0.12, 0.5};
constexpr Range kEchoDb{-22, -9};
/// A second singer keeps a third to a sixth away, a little behind.
constexpr Range kHarmonySemitones{3, 10};
constexpr Range kHarmonyDelayS{0, 0.07};
constexpr Range kHarmonyDb{-20, -7};

/// Each crop moved up `axis` by its own whole number of `steps`, with zeros coming in.
Tensor moved(const Tensor& cqt_BTF, int axis, const Tensor& steps) {
  const Tensor places = torch::arange(cqt_BTF.size(axis), steps.options());
  const Tensor sources = (axis == 1 ? places.unsqueeze(1) : places) - steps;
  const Tensor kept = sources.clamp(0, cqt_BTF.size(axis) - 1);
  return cqt_BTF.gather(axis, kept.to(torch::kLong).expand_as(cqt_BTF)) * sources.eq(kept);
}

/// Noise goes through the real CQT, which correlates neighbouring bins and frames.
Tensor white_noise_cqt() {
  const Tensor samples = torch::randn({static_cast<std::int64_t>(kNoiseFrames) * kHopSamples});
  std::vector<float> frames = cqt_frames(values_of(samples), Device::cpu(1), Cqt::Output::kComplex);
  return torch::view_as_complex(torch::from_blob(frames.data(), {kNoiseFrames, kBins, 2})).clone();
}

}  // namespace

Augmenter::Augmenter(const Config& config, torch::Device device)
    : options_(config.augment),
      crops_(config.train.batch),
      device_(device),
      adds_backing_(std::ranges::any_of(config.sets, [](const DataSet& set) { return set.backing_chance > 0; })),
      equaliser_(torch::linspace(0, 1, kBins, device), options_.equaliser_db) {
  if (options_.noise_db || options_.reverb_chance > 0) noise_TF_ = white_noise_cqt().to(device);
}

Crops Augmenter::draw(const Corpus& corpus, std::int64_t frames, std::int64_t overhang) const {
  const Draws draws(crops_, device_);
  Crops crops = corpus.draw(Corpus::Role::kLead, playback(frames, overhang));
  Tensor& cqt = crops.cqt_BTF;
  if (options_.mute_chance > 0) {
    const Tensor muted = draws.chance(options_.mute_chance);
    cqt = cqt.masked_fill(muted, 0);
    crops.pitch_midi_BT = crops.pitch_midi_BT.masked_fill(muted.squeeze(2), 0);
    crops.past_onset_BT = crops.past_onset_BT.masked_fill(muted.squeeze(2), FrameTarget::kFar);
    crops.knows_onsets = crops.knows_onsets.masked_fill(muted, 1);
    if (crops.lessons_BTK.defined()) crops.lessons_BTK = crops.lessons_BTK.masked_fill(muted, NAN);
  }
  if (options_.equaliser_db > 0) cqt = cqt * equaliser_.draw(crops_);
  if (noise_TF_.defined()) {
    Tensor power = torch::zeros_like(crops.rms);
    if (options_.noise_db)
      power = (crops.rms * draws.gain(*options_.noise_db) * equaliser_.draw(crops_).square()).square();
    if (options_.reverb_chance > 0) power = power + reverberation_power(cqt);
    cqt = cqt + noise(frames) * power.sqrt();
  }
  if (adds_backing_) {
    const Crops backing = corpus.draw(Corpus::Role::kBacking, playback(frames, 0));
    const Tensor gain = draws.gain(options_.backing_db) * crops.rms / backing.rms.clamp_min(1e-3);
    Tensor added = backing.cqt_BTF * (gain * equaliser_.draw(crops_));
    if (options_.echo_chance > 0 || options_.harmony_chance > 0) added = added + added_voices(cqt);
    crops.backed = draws.uniform().lt(crops.backing_chance);
    cqt = cqt + added * crops.backed;
  }
  cqt = cqt.abs() * draws.gain(options_.gain_db);
  return crops;
}

Playback Augmenter::playback(std::int64_t frames, std::int64_t overhang) const {
  const Draws draws(crops_, device_);
  // The difference of two draws favours small shifts, which keep a voice's formants natural.
  const Tensor shift_bins = ((draws.uniform() - draws.uniform()) * (options_.transpose_bins + 0.499)).round();
  return {frames, overhang, draws.log_uniform(options_.speed), shift_bins};
}

Tensor Augmenter::noise(std::int64_t frames) const {
  const auto longs = torch::TensorOptions(device_).dtype(torch::kLong);
  const Tensor rows = (torch::randint(kNoiseFrames, {crops_, 1}, longs) + torch::arange(frames, longs)) % kNoiseFrames;
  return noise_TF_.index_select(0, rows.flatten()).unflatten(0, {crops_, frames});
}

/// What a produced song adds to its lead voice, and what must not become notes.
Tensor Augmenter::added_voices(const Tensor& cqt_BTF) const {
  const Draws draws(crops_, device_);
  const auto delayed = [&](Range seconds) { return moved(cqt_BTF, 1, (draws.uniform(seconds) / kFrameS).round()); };
  const Tensor interval = draws.uniform(kHarmonySemitones).floor() * draws.uniform({-1, 1}).sign();
  const Tensor harmony = moved(delayed(kHarmonyDelayS), 2, interval * kBinsPerSemitone);
  return delayed(kEchoDelayS) * (draws.gain(kEchoDb) * draws.chance(options_.echo_chance)) +
         harmony * (draws.gain(kHarmonyDb) * draws.chance(options_.harmony_chance));
}

/// A room's late reflections are noise whose power follows the sound's, decaying exponentially.
Tensor Augmenter::reverberation_power(const Tensor& cqt_BTF) const {
  const Draws draws(crops_, device_);
  const Tensor decay = Draws::amplitude(-120) * torch::ones({}, device_);
  const Tensor per_frame = decay.pow(kFrameS / draws.log_uniform(kReverbTimeS));
  const Tensor frames = torch::arange(cqt_BTF.size(1), decay.options());
  const Tensor response_BTT = per_frame.pow((frames.unsqueeze(1) - frames - 1).clamp_min(0)).tril(-1);
  const Tensor wet = draws.gain(kReverbDb).square() * draws.chance(options_.reverb_chance) * (1 - per_frame);
  return response_BTT.bmm(cqt_BTF.abs().square()) * wet;
}

}  // namespace neume
