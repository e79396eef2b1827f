#include "models/plane_layers.h"

#include "kernels/training_planes_cuda.h"
#include "models/norm_op.h"
#include "models/torch_device.h"

namespace neume {
namespace {

using torch::Tensor;

/// On the stream of the thread that runs this pass.
template <typename Layer>
void run_on_gpu([[maybe_unused]] const Layer& layer, [[maybe_unused]] const KernelCall& call) {
  if constexpr (kCudaBuilt) cuda::run_layer(layer, call.pass, kernel_device(call.device));
}

std::int64_t kept_by([[maybe_unused]] const cuda::GatedFilter& layer) {
  if constexpr (kCudaBuilt) return static_cast<std::int64_t>(cuda::kept_size(layer));
  return 0;
}

}  // namespace

bool trains_in_planes(const Tensor& maps) {
  return maps.is_cuda() && maps.scalar_type() == torch::kFloat && at::GradMode::is_enabled();
}

Tensor mix_planes(const Tensor& maps, const Tensor& weights) {
  const MixedPrecision off(torch::kBFloat16, false);
  const Tensor mixed = weights.flatten(1).mm(maps.transpose(0, 1).flatten(1));
  return mixed.view({-1, maps.size(0), maps.size(2), maps.size(3)}).transpose(0, 1);
}

Tensor normalise_planes(const Tensor& maps, const torch::nn::BatchNorm2d& norm, Activation activation,
                        const Tensor& residual) {
  const Tensor added = residual.defined() ? residual.transpose(0, 1) : residual;
  return run_op(normalisation_op(maps.transpose(0, 1), norm, activation, added, run_on_gpu<Normalisation>))[0]
      .transpose(0, 1);
}

Tensor filter_and_gate_planes(const Tensor& maps, const GatedFilterModules& modules) {
  const auto count = [](std::int64_t value) { return static_cast<std::size_t>(value); };
  const cuda::GatedFilter shape{.windows = count(maps.size(0)),
                                .height = count(maps.size(2)),
                                .width = count(maps.size(3)),
                                .size = count(modules.filters->weight.size(2)),
                                .stride = count(modules.filters->options.stride()->front()),
                                .channels = count(maps.size(1)),
                                .units = count(modules.squeeze->weight.size(0))};
  KernelOp op{.inputs = {maps.transpose(0, 1), modules.filters->weight, modules.squeeze->weight, modules.squeeze->bias,
                         modules.excite->weight, modules.excite->bias},
              .output_shapes = {{maps.size(1), maps.size(0), static_cast<std::int64_t>(shape.output_height()),
                                 static_cast<std::int64_t>(shape.output_width())}},
              .kept_sizes = {kept_by(shape)}};
  const NormInOp input_norm(modules.input_norm, op);
  const NormInOp filter_norm(modules.filter_norm, op);
  op.run = [shape, input_norm, filter_norm](const KernelCall& call) {
    cuda::GatedFilter layer = shape;
    layer.input = call.inputs[0];
    layer.filter_weights = call.inputs[1];
    layer.squeeze_weights = call.inputs[2];
    layer.squeeze_bias = call.inputs[3];
    layer.excite_weights = call.inputs[4];
    layer.excite_bias = call.inputs[5];
    layer.input_norm = input_norm.in(call);
    layer.filter_norm = filter_norm.in(call);
    layer.kept = call.kept[0];
    layer.output = call.outputs[0];
    run_on_gpu(layer, call);
  };
  return run_op(std::move(op))[0].transpose(0, 1);
}

}  // namespace neume
