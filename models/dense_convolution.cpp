#include "models/dense_convolution.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "kernels/convolution_gradient_cpu.h"
#include "models/torch_device.h"
#include "models/weights.h"

namespace neume {
namespace {

using torch::Tensor;

ConvolutionWeights shape_of(const Tensor& input_BTFC, const Tensor& weights, const std::vector<std::int64_t>& offsets) {
  return {.bins = static_cast<int>(input_BTFC.size(2)),
          .inputs = static_cast<int>(weights.size(1)),
          .outputs = static_cast<int>(weights.size(0)),
          .row_offsets = {offsets.begin(), offsets.end()},
          .bin_taps = static_cast<int>(weights.size(3)),
          .relu = false};
}

std::span<float> clip_of(const Tensor& batch, std::int64_t clip) {
  const std::int64_t size = batch.numel() / batch.size(0);
  return values_of(batch).subspan(clip * size, size);
}

Tensor convolve(const Tensor& input_BTFC, const Tensor& weights, const std::vector<std::int64_t>& offsets) {
  ConvolutionWeights layer = shape_of(input_BTFC, weights, offsets);
  layer.weights = to_array(weights).values;
  layer.bias.resize(layer.outputs);
  Tensor output = torch::empty({input_BTFC.size(0), input_BTFC.size(1), layer.bins, layer.outputs});
  at::parallel_for(0, output.size(0), 1, [&](std::int64_t first, std::int64_t end) {
    const auto convolution = make_convolution(layer, Device::cpu(1), Precision::kFloat32);
    for (std::int64_t clip = first; clip < end; ++clip)
      convolution->run(clip_of(input_BTFC, clip), {}, clip_of(output, clip));
  });
  return output;
}

struct DenseConvolution : torch::autograd::Function<DenseConvolution> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& input_BTFC, const Tensor& weights,
                        const std::vector<std::int64_t>& offsets) {
    context->save_for_backward({input_BTFC, weights});
    context->saved_data["offsets"] = offsets;
    return convolve(input_BTFC, weights, offsets);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context, const std::vector<Tensor>& gradients) {
    const auto saved = context->get_saved_variables();
    const Tensor &input = saved[0], &weights = saved[1], gradient = gradients[0].contiguous();
    std::vector<std::int64_t> offsets = context->saved_data["offsets"].toIntVector();

    // Each clip has a sum of its own, so that the result does not depend on the threads.
    const ConvolutionWeights layer = shape_of(input, weights, offsets);
    const Tensor sums = torch::zeros({input.size(0), weights.size(2), weights.size(3), layer.inputs, layer.outputs});
    at::parallel_for(0, input.size(0), 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t clip = first; clip < end; ++clip) {
        cpu::add_weight_gradient(layer, clip_of(input, clip), clip_of(gradient, clip), clip_of(sums, clip));
      }
    });

    for (std::int64_t& offset : offsets) offset = -offset;
    return {context->needs_input_grad(0) ? convolve(gradient, weights.transpose(0, 1).flip(3), offsets) : Tensor(),
            sums.sum(0).permute({3, 2, 0, 1}), Tensor()};
  }
};

}  // namespace

Tensor dense_convolution(const Tensor& input_BTFC, const Tensor& weights, const std::vector<int>& row_offsets) {
  return DenseConvolution::apply(input_BTFC.contiguous(), weights,
                                 std::vector<std::int64_t>(row_offsets.begin(), row_offsets.end()));
}

}  // namespace neume
