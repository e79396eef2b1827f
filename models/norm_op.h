#pragma once

#include "models/kernel_op.h"

namespace neume {

/// A batch norm's part in one `KernelOp`.
class NormInOp {
 public:
  /// Adds the norm's arrays to `op`, and sees that the batch is counted as the module would count it.
  NormInOp(const torch::nn::BatchNorm2d& norm, KernelOp& op);

  BatchNorm in(const KernelCall& call) const;

 private:
  torch::Tensor running_mean_, running_variance_, batches_;
  bool frozen_;
  double epsilon_, momentum_ = 0;
  std::size_t input_, kept_;
};

/// The op of a `Normalisation`, whose tensors are laid out as `run` wants them. The residual is optional.
KernelOp normalisation_op(const torch::Tensor& input, const torch::nn::BatchNorm2d& norm, Activation activation,
                          const torch::Tensor& residual, void (*run)(const Normalisation&, const KernelCall&));

}  // namespace neume
