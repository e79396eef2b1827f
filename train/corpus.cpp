#include "train/corpus.h"

#include <map>

#include "base/grid.h"
#include "models/torch_device.h"
#include "models/weights.h"
#include "train/lessons.h"

namespace neume {

using torch::Tensor;

Corpus::Corpus(std::span<const StoredSong* const> songs, int parts_per_bin, int lesson_columns) {
  std::map<const DataSet*, double> set_frames;
  for (const StoredSong* song : songs) set_frames[song->set] += static_cast<double>(song->header.frames);

  std::int64_t rows = 1;
  std::vector<std::int64_t> extents;
  std::vector<float> traits;
  std::vector<double> weights;
  for (const StoredSong* song : songs) {
    const DataSet& set = *song->set;
    const double share = static_cast<double>(song->header.frames) / set_frames[&set];
    const bool knows_onsets = !set.singing || !set.notes.empty();
    extents.insert(extents.end(), {rows, static_cast<std::int64_t>(song->header.frames)});
    traits.insert(traits.end(), {knows_onsets ? 1.0F : 0.0F, static_cast<float>(set.backing_chance), song->header.rms});
    weights.insert(weights.end(), {set.weight * share, set.backing_weight * share});
    rows += extents.back();
  }
  extents_S2_ = torch::tensor(extents).view({-1, 2});
  traits_S3_ = torch::tensor(traits).view({-1, 3});
  const Tensor cumulative = torch::tensor(weights, torch::kDouble).view({-1, 2}).t().cumsum(1);
  odds_2S_ = (cumulative / cumulative.narrow(1, -1, 1)).to(torch::kFloat).contiguous();

  cqt_RFP_ = torch::empty({rows, kBins, parts_per_bin}, torch::kHalf);
  cqt_RFP_[0].zero_();
  targets_R2_ = torch::empty({rows, 2});
  lessons_RK_ = torch::full({rows, lesson_columns}, NAN, torch::kHalf);
  const std::span targets(static_cast<FrameTarget*>(targets_R2_.data_ptr()), rows);
  const std::span values(static_cast<std::uint16_t*>(cqt_RFP_.data_ptr()), cqt_RFP_.numel());
  const std::size_t row_values = static_cast<std::size_t>(kBins) * parts_per_bin;
  targets[0] = {};
  for (std::size_t i = 0; i < songs.size(); ++i) {
    const StoredSong& song = *songs[i];
    read_song_cqt(song.file, song.header, values.subspan(extents[2 * i] * row_values, song.header.frames * row_values));
    std::ranges::copy(targets_of(song.recording, *song.set, song.header.frames), &targets[extents[2 * i]]);
    if (song.set->teacher.wanted()) {
      lessons_RK_.narrow(0, extents[2 * i], extents[2 * i + 1]).copy_(as_tensor(read_lessons(song, lesson_columns)));
    }
  }
}

void Corpus::move_to(torch::Device device) {
  for (Tensor* tensor : {&cqt_RFP_, &targets_R2_, &lessons_RK_, &extents_S2_, &traits_S3_, &odds_2S_}) {
    *tensor = tensor->to(device);
  }
}

Crops Corpus::draw(Role role, const Playback& playback) const {
  const Tensor& speed = playback.speed;
  const auto floats = speed.options();
  const std::int64_t crops = speed.size(0);
  const Tensor songs = torch::searchsorted(odds_2S_[role == Role::kLead ? 0 : 1], torch::rand({crops}, floats),
                                           /*out_int32=*/false, /*right=*/true);
  const Tensor extents = extents_S2_.index_select(0, songs).unsqueeze(1);
  const Tensor length = extents.narrow(2, 1, 1);

  // Each frame of a crop is the nearest frame of its song: interpolating would smooth what real recordings never do.
  const Tensor starts = (length - speed * (playback.frames - 1 - 2 * playback.overhang)).clamp_min(1);
  const Tensor start = (torch::rand_like(speed) * starts - speed * playback.overhang).floor();
  const Tensor position = start + speed * torch::arange(playback.frames, floats).unsqueeze(1);
  const Tensor nearest = position.round();
  const Tensor inside = nearest.ge(0) & nearest.lt(length);
  const Tensor rows = ((nearest.to(torch::kLong) + extents.narrow(2, 0, 1)) * inside).flatten();

  const Tensor source_bins = torch::arange(kBins, floats) - playback.shift_bins;
  const Tensor kept_bins = source_bins.clamp(0, kBins - 1);
  const Tensor unshifted = cqt_RFP_.index_select(0, rows).unflatten(0, {crops, -1});
  const Tensor parts = unshifted.gather(2, kept_bins.to(torch::kLong).unsqueeze(3).expand_as(unshifted)) *
                       source_bins.eq(kept_bins).to(torch::kFloat).unsqueeze(3);

  const Tensor targets = targets_R2_.index_select(0, rows).view({crops, -1, 2});
  const Tensor pitch = targets.narrow(2, 1, 1);
  const Tensor traits = traits_S3_.index_select(0, songs).unsqueeze(1);
  const bool taught = role == Role::kLead && lessons_RK_.size(1) > 0;
  return {
      .cqt_BTF = parts.size(3) == 2 ? torch::view_as_complex(parts) : parts.squeeze(3),
      .past_onset_BT = ((targets.narrow(2, 0, 1) + position - nearest) / speed).squeeze(2),
      .pitch_midi_BT = ((pitch + playback.shift_bins / kBinsPerSemitone) * pitch.gt(0)).squeeze(2),
      .knows_onsets = traits.narrow(2, 0, 1),
      .backing_chance = traits.narrow(2, 1, 1),
      .rms = traits.narrow(2, 2, 1),
      .lessons_BTK = taught ? lessons_RK_.index_select(0, rows).unflatten(0, {crops, -1}).to(torch::kFloat) : Tensor()};
}

}  // namespace neume
