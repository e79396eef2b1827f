#include "models/frame_layer.h"

#include "models/fused_layers.h"

namespace neume {

FrameLayer::FrameLayer(const HarmonicLayer& plan) {
  const auto& offsets = plan.row_offsets;
  const auto options = torch::nn::Conv2dOptions(plan.inputs, plan.outputs, {std::ssize(offsets), plan.bin_taps})
                           .dilation({offsets.size() > 1 ? offsets[1] - offsets[0] : 1, 1})
                           .padding(torch::ExpandingArray<2>({-offsets.front(), plan.bin_taps / 2}))
                           .bias(false);
  convolution_ = register_module("conv", torch::nn::Conv2d(options));
  norm_ = register_module("bn", torch::nn::BatchNorm2d(plan.outputs));
}

torch::Tensor FrameLayer::forward(const torch::Tensor& input_BTFC, bool adds_input) {
  const torch::Tensor input_BCTF = input_BTFC.permute({0, 3, 1, 2});
  // A layer that reads only the past is padded at both ends all the same, and its last rows are cut off.
  const torch::Tensor maps_BCTF = convolve_maps(input_BCTF, convolution_);
  return normalise(maps_BCTF, norm_, Activation::kRelu, adds_input ? input_BCTF : torch::Tensor())
      .permute({0, 2, 3, 1});
}

}  // namespace neume
