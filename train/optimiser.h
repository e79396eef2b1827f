#pragma once

#include <vector>

#include "base/safetensors.h"
#include "models/torch.h"
#include "train/config.h"

namespace neume {

/// AdamW, which without weight decay is Adam. It moves a network's parameters into one array, so that a step is a few
/// kernels however many there are, and it never waits for the device. With Muon (Jordan and others, 2024), the weight
/// matrices instead follow their momentum with its singular values levelled, at the size of an Adam step.
class Optimiser {
 public:
  Optimiser(torch::nn::Module& network, const TrainOptions& options);

  /// Sets the learning rate that the schedule gives `step`, counted from 0.
  void schedule(int step);

  /// Descends `loss`, unless a gradient is not finite. Returns 1 if the step was skipped for that, and otherwise 0.
  torch::Tensor step(const torch::Tensor& loss);

  Arrays state() const;
  void restore(const Checkpoint& state);

 private:
  void step_matrices(const torch::Tensor& gradient, const torch::Tensor& skipped);

  TrainOptions options_;
  std::vector<torch::Tensor> parameters_;  ///< Those of Adam, and then those of Muon.
  std::size_t adam_parameters_ = 0;
  std::int64_t adam_values_ = 0;
  torch::Tensor values_, mean_, variance_, steps_, learning_rate_;
};

}  // namespace neume
