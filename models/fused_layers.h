#pragma once

#include "kernels/training_layers.h"
#include "models/torch.h"

/// Layers that train on Neume's own kernels on the CPU. Maps are [batch, channels, height, width], best channels-last.
/// Each batch norm follows its own mode, so one that is in eval mode stays frozen.
namespace neume {

/// Whether `maps` takes those kernels: floats on the CPU, with gradients on. All else runs as plain LibTorch.
bool trains_fused(const torch::Tensor& maps);

/// While it lives, `trains_fused` is false on this thread.
class PlainLayers {
 public:
  PlainLayers();
  PlainLayers(const PlainLayers&) = delete;
  PlainLayers& operator=(const PlainLayers&) = delete;
  ~PlainLayers();
};

/// activation(norm(maps)) + residual, on any device. The residual is optional.
torch::Tensor normalise(const torch::Tensor& maps, torch::nn::BatchNorm2d& norm, Activation activation,
                        const torch::Tensor& residual = {});

/// `layer(maps)`, whose products are in bf16 under `MixedPrecision` where `trains_fused` and the processor has bf16. So
/// are those of `convolve_maps`.
torch::Tensor in_training_precision(const torch::Tensor& maps,
                                    const std::function<torch::Tensor(const torch::Tensor&)>& layer);

/// `convolution(maps)`, on any device. If it has no stride, the rows past the height of `maps` are cut off, so padding
/// as wide as the filter's reach gives a layer that reads only the past.
torch::Tensor convolve_maps(const torch::Tensor& maps, torch::nn::Conv2d& convolution);

/// The maps inside an inverted residual block, in the layout of `FilteredExpansion`.
struct HiddenMaps {
  torch::Tensor panels;
  torch::Tensor means;  ///< [batch, channels]
};

/// silu(filter_norm(filters(silu(expand_norm(a 1x1 convolution of maps))))). Only where `trains_fused`.
HiddenMaps expand_and_filter(const torch::Tensor& maps, const torch::Tensor& expand_weights,
                             torch::nn::BatchNorm2d& expand_norm, const torch::nn::Conv2d& filters,
                             torch::nn::BatchNorm2d& filter_norm);

/// A 1x1 convolution of `hidden`, scaled by `gate` [batch, channels].
torch::Tensor gate_and_project(const HiddenMaps& hidden, const torch::Tensor& gate, const torch::Tensor& weights);

}  // namespace neume
