#pragma once

#include <memory>
#include <vector>

#include "infer/checkpoint.h"
#include "models/torch.h"

namespace neume {

/// Wang and Jang's classifier of unvoiced frames: four linear layers on the MFCCs of eleven frames.
class UnvoicedMlp : public torch::nn::Module {
 public:
  static constexpr std::int64_t kRadius = 5;
  static constexpr std::int64_t kFrames = 2 * kRadius + 1;

  UnvoicedMlp();

  /// From windows [count, kFrames, kMfccFeatures] of `rows_of` to the log-odds [count] that their centres are unvoiced.
  torch::Tensor forward(const torch::Tensor& windows_BTF);

  /// Standardises a recording's `mfcc_features`, and pads them with zeros so that the window of frame `i`, as
  /// notes/unvoiced_frames.h counts frames, starts at row `i`.
  torch::Tensor rows_of(const torch::Tensor& features_TF) const;

  /// For each frame of a recording. It is for a network in evaluation mode.
  std::vector<float> log_odds(const torch::Tensor& features_TF);

  /// Of each feature in the training clips.
  torch::Tensor mean, deviation;
  /// The share of hidden values that training drops.
  double dropout = 0;

 private:
  std::vector<torch::nn::Linear> layers_;
};

/// A network with fresh weights.
std::shared_ptr<UnvoicedMlp> make_unvoiced_mlp(Checkpoint& checkpoint);

/// A network with the weights of `checkpoint`, in evaluation mode.
std::shared_ptr<UnvoicedMlp> load_unvoiced_mlp(const Checkpoint& checkpoint, torch::Device device);

}  // namespace neume
