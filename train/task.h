#pragma once

#include <memory>
#include <optional>

#include "kernels/device.h"
#include "models/torch.h"
#include "train/config.h"

namespace neume {

/// What the trainer needs of the thing being learned.
class Task {
 public:
  virtual ~Task() = default;

  /// The network, on the training device.
  virtual torch::nn::Module& network() = 0;

  /// Gets the data of `step` ready, and returns whether `loss` now reads other tensors than before.
  virtual bool seek(int step) = 0;

  /// Draws a batch from LibTorch's generator and returns its loss. It must never wait for the device, so that it can
  /// be recorded as a CUDA graph.
  virtual torch::Tensor loss() = 0;

  /// The network as it is now.
  virtual Checkpoint checkpoint() const = 0;

  /// A score on the validation split, where more is better; or none if there is no such split.
  virtual std::optional<double> validate() const = 0;
};

/// `config` must outlive the task.
std::unique_ptr<Task> make_notes_task(const Config& config, const Device& device);
std::unique_ptr<Task> make_separator_task(const Config& config, const Device& device);

}  // namespace neume
