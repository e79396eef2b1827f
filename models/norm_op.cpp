#include "models/norm_op.h"

#include "models/torch_device.h"

namespace neume {

NormInOp::NormInOp(const torch::nn::BatchNorm2d& norm, KernelOp& op)
    : running_mean_(norm->running_mean),
      running_variance_(norm->running_var),
      batches_(norm->num_batches_tracked),
      frozen_(!norm->is_training()),
      epsilon_(norm->options.eps()),
      input_(op.inputs.size()),
      kept_(op.kept_sizes.size()) {
  op.inputs.insert(op.inputs.end(), {norm->weight, norm->bias});
  op.kept_sizes.push_back(norm->weight.numel() * std::int64_t{BatchNorm::kKeptPerChannel});
  if (frozen_) return;
  if (batches_.is_cpu()) ++values_of<std::int64_t>(batches_)[0];
  const std::optional<double> momentum = norm->options.momentum();
  TORCH_CHECK(momentum || batches_.is_cpu(), "on a GPU, a batch norm needs a momentum");
  momentum_ = momentum ? *momentum : 1 / batches_.item<double>();
}

BatchNorm NormInOp::in(const KernelCall& call) const {
  return {.weight = call.inputs[input_],
          .bias = call.inputs[input_ + 1],
          .running_mean = values_of(running_mean_),
          .running_variance = values_of(running_variance_),
          .momentum = momentum_,
          .epsilon = epsilon_,
          .frozen = frozen_,
          .kept = call.kept[kept_],
          .batches = values_of<std::int64_t>(batches_).data()};
}

KernelOp normalisation_op(const torch::Tensor& input, const torch::nn::BatchNorm2d& norm, Activation activation,
                          const torch::Tensor& residual, void (*run)(const Normalisation&, const KernelCall&)) {
  const bool adds = residual.defined();
  KernelOp op{.inputs = {input}, .output_shapes = {input.sizes().vec()}, .adds_last_input = adds};
  op.run = [norm = NormInOp(norm, op), activation, adds, run](const KernelCall& call) {
    run({.input = call.inputs[0],
         .output = call.outputs[0],
         .norm = norm.in(call),
         .activation = activation,
         .residual = adds ? call.inputs.back().values : std::span<float>()},
        call);
  };
  if (adds) op.inputs.push_back(residual);
  return op;
}

}  // namespace neume
