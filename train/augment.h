#pragma once

#include "train/corpus.h"
#include "train/equaliser.h"

namespace neume {

/// Draws batches of crops and alters them as a config's `augment` asks, all on CQT frames and on the corpus's device.
class Augmenter {
 public:
  Augmenter(const Config& config, torch::Device device);

  /// `train.batch` crops, whose `cqt_BTF` holds magnitudes.
  Crops draw(const Corpus& corpus, std::int64_t frames, std::int64_t overhang) const;

 private:
  Playback playback(std::int64_t frames, std::int64_t overhang) const;
  torch::Tensor noise(std::int64_t frames) const;
  torch::Tensor added_voices(const torch::Tensor& cqt_BTF) const;
  torch::Tensor reverberation_power(const torch::Tensor& cqt_BTF) const;

  AugmentOptions options_;
  std::int64_t crops_;
  torch::Device device_;
  bool adds_backing_;
  Equaliser equaliser_;
  torch::Tensor noise_TF_;  ///< The complex CQT of white noise of unit power.
};

}  // namespace neume
