#pragma once

#include "kernels/training_layers.h"
#include "models/torch.h"

/// Layers that train on Neume's own kernels on a GPU. Maps are [batch, channels, height, width], and come out with the
/// channels first in memory. They stay in fp32 under `MixedPrecision`, which saves a cast of every weight and gradient.
namespace neume {

/// Whether `maps` takes those kernels: floats on a GPU, with gradients on.
bool trains_in_planes(const torch::Tensor& maps);

/// A 1x1 convolution, as one matrix product.
torch::Tensor mix_planes(const torch::Tensor& maps, const torch::Tensor& weights);

/// activation(norm(maps)) + residual. The residual is optional.
torch::Tensor normalise_planes(const torch::Tensor& maps, const torch::nn::BatchNorm2d& norm, Activation activation,
                               const torch::Tensor& residual = {});

/// The modules of a `cuda::GatedFilter`.
struct GatedFilterModules {
  torch::nn::BatchNorm2d input_norm, filter_norm;
  torch::nn::Conv2d filters, squeeze, excite;
};

torch::Tensor filter_and_gate_planes(const torch::Tensor& maps, const GatedFilterModules& modules);

}  // namespace neume
