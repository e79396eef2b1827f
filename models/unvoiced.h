#pragma once

#include <memory>
#include <vector>

#include "audio/sample_source.h"
#include "infer/checkpoint.h"
#include "models/torch.h"

namespace neume {

/// A classifier of unvoiced frames: Wang and Jang's, or a convolutional one, as `model.settings` say.
class UnvoicedModule : public torch::nn::Module {
 public:
  /// Of a whole recording: [1 + samples at 16 kHz / 320, features], with row `i` at 20 i ms.
  virtual torch::Tensor features(const SampleSource& samples, int rate_hz, torch::Device device) const = 0;
  /// What a decibel more in each mel band adds to the features: [bands, features], on the CPU.
  virtual torch::Tensor features_per_decibel() const = 0;

  /// From crops [count, frames + 2 * trimmed, features] of `rows_of` to the log-odds [count, frames] of being unvoiced.
  virtual torch::Tensor forward(const torch::Tensor& rows_BTF) = 0;

  /// Standardises a recording's `features`, and pads them with zeros so that frame `i`, as notes/unvoiced_frames.h
  /// counts frames, is row `i + trimmed`.
  torch::Tensor rows_of(const torch::Tensor& features_TF) const;

  /// For each frame of a recording. It is for a network in evaluation mode.
  std::vector<float> log_odds(const torch::Tensor& features_TF);

  /// The rows at each end of a crop that get no output.
  const std::int64_t trimmed;
  /// Of each feature in the training clips.
  torch::Tensor mean, deviation;
  /// The share of hidden values that training drops.
  double dropout = 0;

 protected:
  /// An output also depends on `halo` rows each way beyond those trimmed, where a crop has them.
  UnvoicedModule(std::int64_t features, std::int64_t trimmed, std::int64_t halo);

 private:
  std::int64_t halo_;
};

/// A network with fresh weights. It fills in the defaults of the checkpoint's settings.
std::shared_ptr<UnvoicedModule> make_unvoiced_module(Checkpoint& checkpoint);

/// A network with the weights of `checkpoint`, in evaluation mode.
std::shared_ptr<UnvoicedModule> load_unvoiced_module(Checkpoint checkpoint, torch::Device device);

}  // namespace neume
