#include "train/optimiser.h"

#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "kernels/training_layers.h"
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

/// The share of a run over which the trapezoid schedule falls.
constexpr double kTrapezoidFall = 0.25;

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

/// Takes every singular value of each matrix to about 1, by Jordan's five Newton-Schulz steps.
Tensor orthogonalise(const Tensor& matrices, torch::Dtype type) {
  if (matrices.size(1) > matrices.size(2)) return orthogonalise(matrices.mT(), type).mT();
  Tensor result = (matrices / (matrices.norm(2, {1, 2}, /*keepdim=*/true) + kEpsilon)).to(type);
  for (int i = 0; i < 5; ++i) {
    const Tensor gram = result.bmm(result.mT());
    result = result.baddbmm(gram.baddbmm(gram, gram, -4.775, 2.0315), result, 3.4445);
  }
  return result.to(torch::kFloat);
}

/// The share of the learning rate that is left when a share of the steps is `done`.
double rate_left(Schedule schedule, double done) {
  switch (schedule) {
    case Schedule::kLinear:
      return 1 - done;
    case Schedule::kCosine:
      return (1 + std::cos(std::numbers::pi * done)) / 2;
    case Schedule::kTrapezoid:
      return std::min(1.0, (1 - done) / kTrapezoidFall);
    case Schedule::kConstant:
      break;
  }
  return 1;
}

}  // namespace

double learning_rate_at(int step, const TrainOptions& options) {
  const double rise = std::min(1.0, (step + 1.0) / (options.warmup_steps + 1.0));
  return options.learning_rate * rise * rate_left(options.schedule, static_cast<double>(step) / options.steps);
}

Optimiser::Optimiser(torch::nn::Module& network, const TrainOptions& options)
    : options_(options), parameters_(network.parameters()) {
  const torch::NoGradGuard no_gradients;
  std::erase_if(parameters_, [](const Tensor& tensor) { return !tensor.requires_grad(); });
  const auto by_adam = [&](const Tensor& tensor) {
    return options.optimiser == OptimiserKind::kAdam || !is_matrix(tensor);
  };
  adam_parameters_ = std::stable_partition(parameters_.begin(), parameters_.end(), by_adam) - parameters_.begin();
  std::vector<Tensor> tensors = parameters_;
  for (const Tensor& buffer : network.buffers()) {
    if (buffer.scalar_type() == torch::kFloat) tensors.push_back(buffer);
  }
  weights_ = join(tensors);
  std::vector<std::int64_t> offsets{0};
  for (const Tensor& tensor : tensors) {
    tensor.set_data(weights_.narrow(0, offsets.back(), tensor.numel()).view(tensor.sizes()));
    offsets.push_back(offsets.back() + tensor.numel() + padding_after(tensor));
  }
  adam_values_ = offsets[adam_parameters_];
  values_ = weights_.slice(0, 0, offsets[parameters_.size()]);
  buffers_ = weights_.slice(0, values_.numel());
  good_buffers_ = buffers_.clone();
  gradient_ = torch::zeros_like(values_);
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    gradients_.push_back(gradient_.narrow(0, offsets[i], parameters_[i].numel()).view(parameters_[i].sizes()));
  }
  mean_ = torch::zeros_like(values_);
  variance_ = torch::zeros({adam_values_}, values_.options());
  for (Tensor* number : {&steps_, &learning_rate_, &average_rate_}) *number = torch::zeros({}, values_.options());
  if (options.average > 0) average_ = weights_.clone();
}

void Optimiser::schedule(int step) {
  learning_rate_.fill_(learning_rate_at(step, options_));
  // Early on the average spans about a tenth of the steps so far, and so forgets the first weights.
  average_rate_.fill_(std::max(1 - options_.average, 9 / (step + 9.0)));
}

void Optimiser::accumulate(const Tensor& loss) {
  if (!loss.requires_grad()) fail("train.only: the loss does not depend on these weights");
  std::vector<Tensor> gradients = torch::autograd::grad({loss}, parameters_, {}, {}, false, /*allow_unused=*/true);
  // A loss need not use every output: there may be no teacher for `harmonic`'s features.
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = torch::zeros_like(parameters_[i]);
  }
  // A batch in one part is spared the passes that add and clear.
  options_.parts > 1 ? at::_foreach_add_(gradients_, gradients) : at::_foreach_copy_(gradients_, gradients);
}

Tensor Optimiser::step() {
  Tensor norm = gradient_.norm();
  const Tensor finite = norm.isfinite();
  const Tensor skipped = (~finite).to(torch::kFloat);
  const auto divisor = options_.clip_norm > 0 ? std::optional((norm / options_.clip_norm).clamp_min(1)) : std::nullopt;
  steps_ += 1 - skipped;
  if (adam_parameters_ < parameters_.size()) step_matrices(divisor ? gradient_ / *divisor : gradient_, skipped);
  const auto head = [this](const Tensor& all) { return all.narrow(0, 0, adam_values_); };
  at::_fused_adamw_(head(values_), head(gradient_), head(mean_), variance_, {}, steps_, learning_rate_, kBeta1, kBeta2,
                    options_.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false, divisor, skipped);
  if (options_.parts > 1) gradient_.zero_();
  buffers_.copy_(good_buffers_.copy_(buffers_.where(finite, good_buffers_)));
  if (average_.defined()) average_.lerp_(weights_, average_rate_);
  return norm;
}

void Optimiser::swap_average() {
  if (!average_.defined()) return;
  const Tensor weights = weights_.clone();
  weights_.copy_(average_);
  average_.copy_(weights);
}

void Optimiser::step_matrices(const Tensor& gradient, const Tensor& skipped) {
  const torch::NoGradGuard no_gradients;
  const Tensor finite = torch::where(skipped > 0, mean_, gradient);
  const Tensor rate = learning_rate_ * (1 - skipped);
  const auto type = !options_.force_fp32 && gradient.is_cpu() && cpu_has_bf16() ? torch::kBFloat16 : torch::kFloat;
  std::int64_t offset = adam_values_;
  // Neighbours of one shape take their step together, since a GPU spends its time on launching it.
  for (auto first = parameters_.begin() + static_cast<std::ptrdiff_t>(adam_parameters_); first != parameters_.end();) {
    const auto end =
        std::find_if(first, parameters_.end(), [&](const Tensor& next) { return !next.is_same_size(*first); });
    const std::int64_t count = end - first, spacing = first->numel() + padding_after(*first);
    const auto part = [&](const Tensor& all) {
      return all.narrow(0, offset, count * spacing)
          .view({count, -1})
          .narrow(1, 0, first->numel())
          .unflatten(1, {first->size(0), -1});
    };
    const Tensor mean = part(mean_).lerp_(part(finite), 1 - kMuonMomentum);
    const double size = kMuonStepSize * std::sqrt(std::max(mean.size(1), mean.size(2)));
    const Tensor direction = orthogonalise(part(finite).lerp(mean, kMuonMomentum), type);
    part(values_).sub_(rate * (size * direction + options_.weight_decay * part(values_)));
    offset += count * spacing;
    first = end;
  }
}

std::vector<std::pair<std::string, Tensor>> Optimiser::named_state() const {
  std::vector<std::pair<std::string, Tensor>> named{
      {"optimiser.mean", mean_}, {"optimiser.variance", variance_}, {"optimiser.steps", steps_}};
  if (average_.defined()) named.emplace_back("optimiser.average", average_);
  return named;
}

Arrays Optimiser::state() const {
  Arrays arrays;
  for (const auto& [name, tensor] : named_state()) arrays[name] = to_array(tensor);
  return arrays;
}

void Optimiser::restore(const Checkpoint& state) {
  for (const auto& [name, tensor] : named_state()) tensor.copy_(as_tensor(state.weight(name, tensor.sizes().vec())));
}

}  // namespace neume
