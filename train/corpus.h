#pragma once

#include <span>

#include "models/torch.h"
#include "train/store.h"

namespace neume {

/// Stretches of songs, with their labels. What holds for a whole crop is [crops, 1, 1].
struct Crops {
  torch::Tensor cqt_BTF;         ///< Complex if the store is, and otherwise magnitudes.
  torch::Tensor past_onset_BT;   ///< As in `FrameTarget`.
  torch::Tensor pitch_midi_BT;   ///< 0 where no note sounds.
  torch::Tensor knows_onsets;    ///< 0 for a song that has only frame pitch.
  torch::Tensor backing_chance;  ///< That of the song's set.
  torch::Tensor rms;
  torch::Tensor lessons_BTK;  ///< As in train/lessons.h; undefined if no set has a teacher.
  torch::Tensor backed;       ///< Whether backing was added; undefined if it never is.
};

/// How each crop is played.
struct Playback {
  std::int64_t frames = 0;
  std::int64_t overhang = 0;  ///< The frames by which a crop may run past either end of its song.
  torch::Tensor speed;        ///< [crops, 1, 1]
  torch::Tensor shift_bins;   ///< [crops, 1, 1], whole numbers; upwards.
};

/// The features and targets of some songs, side by side on one device. Drawing from it never waits for that device.
class Corpus {
 public:
  enum class Role { kLead, kBacking };

  /// Reads `songs` from the store into host memory.
  Corpus(std::span<const StoredSong* const> songs, int parts_per_bin, int lesson_columns);
  void move_to(torch::Device device);

  /// Picks each crop's set by its weight for `role`, and a place in that set at random. Frames past either end of a
  /// song are zeros, and silent.
  Crops draw(Role role, const Playback& playback) const;

 private:
  torch::Tensor cqt_RFP_;     ///< Rows, bins and parts, in fp16. Row 0 stands for what lies outside a song.
  torch::Tensor targets_R2_;  ///< A `FrameTarget` for each row.
  torch::Tensor lessons_RK_;  ///< In fp16.
  torch::Tensor extents_S2_;  ///< Each song's first row and number of rows.
  torch::Tensor traits_S3_;   ///< Each song's knows_onsets, backing_chance and rms.
  torch::Tensor odds_2S_;     ///< For each role, the cumulative probability of the songs.
};

}  // namespace neume
