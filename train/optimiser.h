#pragma once

#include <vector>

#include "base/safetensors.h"
#include "models/torch.h"
#include "train/config.h"

namespace neume {

/// The learning rate that the schedule gives `step`, counted from 0.
double learning_rate_at(int step, const TrainOptions& options);

/// AdamW, which without weight decay is Adam. It moves a network's weights into one array, so that a step is a few
/// kernels however many there are, and it never waits for the device. With Muon (Jordan and others, 2024), the weight
/// matrices instead follow their momentum with its singular values levelled, at the size of an Adam step.
class Optimiser {
 public:
  /// `network` must hold its first weights by now.
  Optimiser(torch::nn::Module& network, const TrainOptions& options);

  /// Sets the rates of `step`, counted from 0.
  void schedule(int step);

  /// Takes the gradient of `loss` into `gradient()`. Call it once a step, or once for each of `train.parts`.
  void accumulate(const torch::Tensor& loss);
  const torch::Tensor& gradient() const { return gradient_; }

  /// Descends `gradient()`, and returns its norm. If that is not finite, the network is instead left as the
  /// last step left it, batch norm's running statistics included.
  torch::Tensor step();

  /// Exchanges the network's weights with their moving average, if one is kept.
  void swap_average();

  /// What a run needs, besides the network's weights, to go on.
  Arrays state() const;
  void restore(const Checkpoint& state);

 private:
  void step_matrices(const torch::Tensor& gradient, const torch::Tensor& skipped);
  std::vector<std::pair<std::string, torch::Tensor>> named_state() const;

  TrainOptions options_;
  std::vector<torch::Tensor> parameters_;  ///< Those of Adam, and then those of Muon.
  std::vector<torch::Tensor> gradients_;   ///< For each of them, a view of `gradient_`.
  std::size_t adam_parameters_ = 0;
  std::int64_t adam_values_ = 0;
  torch::Tensor weights_, values_, buffers_;  ///< All of the network; its parameters; and the rest.
  torch::Tensor gradient_, mean_, variance_, steps_, learning_rate_, good_buffers_, average_, average_rate_;
};

}  // namespace neume
