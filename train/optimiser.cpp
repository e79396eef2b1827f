#include "train/optimiser.h"

#include <torch/csrc/autograd/autograd.h>

#include "models/weights.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kEpsilon = 1e-8;

constexpr const char* kMean = "optimiser.mean";
constexpr const char* kVariance = "optimiser.variance";
constexpr const char* kSteps = "optimiser.steps";

/// Each parameter starts at a multiple of this many values, as the GPU's wide loads need.
constexpr std::int64_t kAlignment = 8;

std::int64_t padding_after(const Tensor& tensor) { return -tensor.numel() & (kAlignment - 1); }

Tensor join(const std::vector<Tensor>& tensors) {
  const Tensor zeros = torch::zeros({kAlignment}, tensors.front().options());
  std::vector<Tensor> pieces;
  for (const Tensor& tensor : tensors) {
    pieces.push_back(tensor.reshape(-1));
    if (padding_after(tensor) > 0) pieces.push_back(zeros.narrow(0, 0, padding_after(tensor)));
  }
  return torch::cat(pieces);
}

}  // namespace

Optimiser::Optimiser(torch::nn::Module& network, const TrainOptions& options)
    : options_(options), parameters_(network.parameters()) {
  const torch::NoGradGuard no_gradients;
  values_ = join(parameters_);
  std::int64_t offset = 0;
  for (const Tensor& parameter : parameters_) {
    parameter.set_data(values_.narrow(0, offset, parameter.numel()).view(parameter.sizes()));
    offset += parameter.numel() + padding_after(parameter);
  }
  mean_ = torch::zeros_like(values_);
  variance_ = torch::zeros_like(values_);
  steps_ = torch::zeros({}, values_.options());
  learning_rate_ = torch::zeros({}, values_.options());
}

void Optimiser::schedule(int step) {
  const double rise = std::min(1.0, (step + 1.0) / (options_.warmup_steps + 1.0));
  const double fall = options_.schedule == Schedule::kLinear ? 1 - static_cast<double>(step) / options_.steps : 1;
  learning_rate_.fill_(options_.learning_rate * rise * fall);
}

Tensor Optimiser::step(const Tensor& loss) {
  const Tensor gradient = join(torch::autograd::grad({loss}, parameters_));
  const Tensor norm = gradient.norm();
  const Tensor skipped = (~norm.isfinite()).to(torch::kFloat);
  const auto divisor = options_.clip_norm > 0 ? std::optional((norm / options_.clip_norm).clamp_min(1)) : std::nullopt;
  steps_ += 1 - skipped;
  at::_fused_adamw_(values_, gradient, mean_, variance_, {}, steps_, learning_rate_, kBeta1, kBeta2,
                    options_.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false, divisor, skipped);
  return skipped;
}

Arrays Optimiser::state() const {
  return {{kMean, to_array(mean_)}, {kVariance, to_array(variance_)}, {kSteps, to_array(steps_)}};
}

void Optimiser::restore(const Checkpoint& state) {
  for (const auto& [name, tensor] : {std::pair{kMean, mean_}, {kVariance, variance_}, {kSteps, steps_}}) {
    tensor.copy_(as_tensor(state.weight(name, tensor.sizes().vec())));
  }
}

}  // namespace neume
