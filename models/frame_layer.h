#pragma once

#include "infer/harmonic_plan.h"
#include "models/torch.h"

namespace neume {

/// Convolution, batch norm and ReLU on [clips, frames, bins, channels], which keep their frames and bins.
class FrameLayer : public torch::nn::Module {
 public:
  explicit FrameLayer(const HarmonicLayer& plan);

  torch::Tensor forward(const torch::Tensor& input_BTFC, bool adds_input = false);

 private:
  torch::nn::Conv2d convolution_ = nullptr;
  torch::nn::BatchNorm2d norm_ = nullptr;
};

}  // namespace neume
