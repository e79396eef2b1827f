#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/training_layers.h"
#include "models/torch.h"

namespace neume {

/// LibTorch's own threads.
Workers torch_workers();

/// One pass of a `KernelOp`, with its arrays in the order that the op lists them.
struct KernelCall {
  Pass pass = Pass::kForward;
  torch::Device device = torch::kCPU;
  std::vector<Operand> inputs, outputs;
  std::vector<std::span<float>> kept;
};

/// A layer that trains on our own kernels, as a node of LibTorch's autograd graph.
struct KernelOp {
  std::vector<torch::Tensor> inputs;
  std::vector<std::vector<std::int64_t>> output_shapes;
  std::vector<std::int64_t> kept_sizes;     ///< Of the arrays that the forward pass leaves for the backward one.
  bool always_finds_first_gradient = true;  ///< Otherwise it is empty when autograd does not want it.
  bool adds_last_input = false;             ///< To the first output, whose gradient it then shares.
  std::function<void(const KernelCall&)> run;
};

/// Runs the forward pass, and returns the outputs.
std::vector<torch::Tensor> run_op(KernelOp op);

}  // namespace neume
