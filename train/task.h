#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/device.h"
#include "models/torch.h"
#include "models/torch_device.h"
#include "train/config.h"

namespace neume {

/// What the trainer needs of the thing being learned. A new task is a subclass of `TaskOf` and a line in task.cpp.
class Task {
 public:
  virtual ~Task() = default;

  /// The network, on the training device.
  virtual torch::nn::Module& network() const = 0;

  /// The network as it is now.
  Checkpoint checkpoint() const;

  /// Gets the data of `step` ready, and returns whether `loss` now reads other tensors than before.
  virtual bool seek(int /*step*/) { return false; }

  /// Draws `train.batch` examples from LibTorch's generator and returns their loss. It must never wait for the device,
  /// so that it can be recorded as a CUDA graph.
  virtual torch::Tensor loss() = 0;

  /// The score of `checkpoint` on the validation split, where more is better; or none if there is no such split.
  virtual std::optional<double> validate(const Checkpoint& checkpoint) const = 0;

  /// Makes `checkpoint` ready to use when training is over, and returns a line that says what was done, if anything.
  virtual std::string finish(Checkpoint& /*checkpoint*/) const { return {}; }

 protected:
  explicit Task(const Config& config);

  const Config& config_;
  Checkpoint model_;  ///< With no weights.
};

/// A task whose network is a `Net`: a module with `forward` and a `dropout` member.
template <typename Net>
class TaskOf : public Task {
 public:
  Net& network() const final { return *network_; }

 protected:
  /// `make` builds a network with fresh weights, and fills in the defaults of its hyperparameters.
  TaskOf(const Config& config, std::shared_ptr<Net> (*make)(Checkpoint&), torch::Device device)
      : Task(config), network_(make(model_)) {
    network_->dropout = config.train.dropout;
    network_->to(device);
  }

  /// Runs the network in the precision of training.
  auto predict(const torch::Tensor& input) {
    const MixedPrecision precision(torch::kBFloat16, !config_.train.force_fp32);
    return network_->forward(input);
  }

 private:
  std::shared_ptr<Net> network_;
};

/// The task that trains `config.model.architecture`. `config` must outlive it.
std::unique_ptr<Task> make_task(const Config& config, const Device& device);

std::unique_ptr<Task> make_notes_task(const Config& config, const Device& device);
std::unique_ptr<Task> make_separator_task(const Config& config, const Device& device);
std::unique_ptr<Task> make_unvoiced_task(const Config& config, const Device& device);

}  // namespace neume
