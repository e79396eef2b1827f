#include "train/optimiser.h"

#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

#include "models/weights.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kEpsilon = 1e-8;

constexpr double kMuonMomentum = 0.95;
/// The root mean square of a Muon step at a rate of 1, which is about Adam's.
constexpr double kMuonStepSize = 0.2;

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

/// Whether a parameter maps many inputs to many outputs. Depthwise filters and a network's few outputs do not.
bool is_matrix(const Tensor& parameter) {
  return parameter.dim() > 1 && parameter.size(0) >= 16 && parameter.size(1) >= 16;
}

/// Takes every singular value to about 1, by Jordan's five Newton-Schulz steps.
Tensor orthogonalise(const Tensor& matrix) {
  if (matrix.size(0) > matrix.size(1)) return orthogonalise(matrix.t()).t();
  Tensor result = matrix / (matrix.norm() + kEpsilon);
  for (int i = 0; i < 5; ++i) {
    const Tensor gram = result.mm(result.t());
    result = result.addmm(gram.addmm(gram, gram, -4.775, 2.0315), result, 3.4445);
  }
  return result;
}

}  // namespace

Optimiser::Optimiser(torch::nn::Module& network, const TrainOptions& options)
    : options_(options), parameters_(network.parameters()) {
  const torch::NoGradGuard no_gradients;
  const auto by_adam = [&](const Tensor& tensor) {
    return options.optimiser == OptimiserKind::kAdam || !is_matrix(tensor);
  };
  adam_parameters_ = std::stable_partition(parameters_.begin(), parameters_.end(), by_adam) - parameters_.begin();
  values_ = join(parameters_);
  std::int64_t offset = 0;
  for (const Tensor& parameter : parameters_) {
    parameter.set_data(values_.narrow(0, offset, parameter.numel()).view(parameter.sizes()));
    offset += parameter.numel() + padding_after(parameter);
    if (by_adam(parameter)) adam_values_ = offset;
  }
  mean_ = torch::zeros_like(values_);
  variance_ = torch::zeros({adam_values_}, values_.options());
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
  if (adam_parameters_ < parameters_.size()) step_matrices(divisor ? gradient / *divisor : gradient, skipped);
  const auto head = [this](const Tensor& all) { return all.narrow(0, 0, adam_values_); };
  at::_fused_adamw_(head(values_), head(gradient), head(mean_), variance_, {}, steps_, learning_rate_, kBeta1, kBeta2,
                    options_.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false, divisor, skipped);
  return skipped;
}

void Optimiser::step_matrices(const Tensor& gradient, const Tensor& skipped) {
  const torch::NoGradGuard no_gradients;
  const Tensor finite = torch::where(skipped > 0, mean_, gradient);
  const Tensor rate = learning_rate_ * (1 - skipped);
  std::int64_t offset = adam_values_;
  for (const Tensor& parameter : std::span(parameters_).subspan(adam_parameters_)) {
    const auto part = [&](const Tensor& all) {
      return all.narrow(0, offset, parameter.numel()).view({parameter.size(0), -1});
    };
    const Tensor mean = part(mean_).lerp_(part(finite), 1 - kMuonMomentum);
    const double size = kMuonStepSize * std::sqrt(std::max(mean.size(0), mean.size(1)));
    const Tensor direction = orthogonalise(part(finite).lerp(mean, kMuonMomentum));
    part(values_).sub_(rate * (size * direction + options_.weight_decay * part(values_)));
    offset += parameter.numel() + padding_after(parameter);
  }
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
