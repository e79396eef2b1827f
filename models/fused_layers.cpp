#include "models/fused_layers.h"

#include "models/norm_op.h"
#include "models/torch_device.h"

namespace neume {
namespace {

using torch::Tensor;

thread_local int plain_layer_scopes = 0;

Tensor channels_to_end(const Tensor& maps) { return maps.permute({0, 2, 3, 1}); }
Tensor channels_from_end(const Tensor& maps) { return maps.permute({0, 3, 1, 2}); }

bool fills_vectors(std::int64_t channels) { return channels % std::int64_t{kTrainedChannelMultiple} == 0; }

bool trains_in_bf16(const Tensor& maps) { return trains_fused(maps) && MixedPrecision::is_on() && cpu_has_bf16(); }

Tensor normalise_plainly(const Tensor& maps, torch::nn::BatchNorm2d& norm, Activation activation) {
  Tensor normed = norm(maps.contiguous(torch::MemoryFormat::ChannelsLast));
  if (activation == Activation::kRelu) return normed.relu_();
  return activation == Activation::kSilu ? torch::silu(normed) : normed;
}

}  // namespace

bool trains_fused(const Tensor& maps) {
  return maps.is_cpu() && maps.scalar_type() == torch::kFloat && at::GradMode::is_enabled() && plain_layer_scopes == 0;
}

PlainLayers::PlainLayers() { ++plain_layer_scopes; }
PlainLayers::~PlainLayers() { --plain_layer_scopes; }

Tensor normalise(const Tensor& maps, torch::nn::BatchNorm2d& norm, Activation activation, const Tensor& residual) {
  const bool adds = residual.defined();
  if (!trains_fused(maps) || !fills_vectors(maps.size(1)) || !norm->options.affine() ||
      !norm->options.track_running_stats()) {
    const Tensor output = normalise_plainly(maps, norm, activation);
    return adds ? output + residual : output;
  }
  const auto run = [](const Normalisation& layer, const KernelCall& call) {
    run_layer(layer, call.pass, torch_workers());
  };
  const Tensor added = adds ? channels_to_end(residual) : residual;
  return channels_from_end(run_op(normalisation_op(channels_to_end(maps), norm, activation, added, run))[0]);
}

Tensor in_training_precision(const Tensor& maps, const std::function<Tensor(const Tensor&)>& layer) {
  if (!trains_in_bf16(maps)) return layer(maps);
  const MixedPrecision precision(torch::kBFloat16, true, torch::kCPU);
  return layer(maps).to(torch::kFloat);
}

Tensor convolve_maps(const Tensor& maps, torch::nn::Conv2d& convolution) {
  const auto& options = convolution->options;
  if (*options.stride() != std::array<std::int64_t, 2>{1, 1}) return in_training_precision(maps, convolution);
  const auto padding = *std::get<torch::ExpandingArray<2>>(options.padding());
  const auto [frame_taps, bin_taps] = *options.kernel_size();
  const auto [dilation, bin_dilation] = *options.dilation();
  const std::int64_t reach = (frame_taps - 1) * dilation;
  const bool fits = reach >= padding[0] && reach <= 2 * padding[0] && bin_taps == 2 * padding[1] + 1 &&
                    bin_dilation == 1 && options.groups() == 1 && !options.bias() &&
                    fills_vectors(options.in_channels()) && fills_vectors(options.out_channels());
  if (!trains_fused(maps) || !fits) {
    const Tensor output = convolution(maps);
    return output.size(2) > maps.size(2) ? output.narrow(2, 0, maps.size(2)) : output;
  }
  if (frame_taps * bin_taps == 1) {
    return in_training_precision(maps, [&](const Tensor& input) {
      return channels_from_end(torch::linear(channels_to_end(input), convolution->weight.flatten(1)));
    });
  }
  const auto count = [](std::int64_t value) { return static_cast<std::size_t>(value); };
  const SameSizeConvolution shape{.frames = count(maps.size(2)),
                                  .bins = count(maps.size(3)),
                                  .inputs = count(options.in_channels()),
                                  .outputs = count(options.out_channels()),
                                  .frame_taps = count(frame_taps),
                                  .dilation = count(dilation),
                                  .past_frames = count(padding[0]),
                                  .bin_taps = count(bin_taps),
                                  .in_bf16 = trains_in_bf16(maps)};
  const auto run = [shape](const KernelCall& call) {
    SameSizeConvolution layer = shape;
    layer.input = call.inputs[0];
    layer.weights = call.inputs[1];
    layer.output = call.outputs[0];
    run_layer(layer, call.pass, torch_workers());
  };
  return channels_from_end(
      run_op({.inputs = {channels_to_end(maps), convolution->weight},
              .output_shapes = {{maps.size(0), maps.size(2), maps.size(3), options.out_channels()}},
              .always_finds_first_gradient = false,
              .run = run})[0]);
}

HiddenMaps expand_and_filter(const Tensor& maps, const Tensor& expand_weights, torch::nn::BatchNorm2d& expand_norm,
                             const torch::nn::Conv2d& filters, torch::nn::BatchNorm2d& filter_norm) {
  const FilteredExpansion shape{.windows = static_cast<std::size_t>(maps.size(0)),
                                .height = static_cast<std::size_t>(maps.size(2)),
                                .width = static_cast<std::size_t>(maps.size(3)),
                                .size = static_cast<std::size_t>(filters->weight.size(2)),
                                .stride = static_cast<std::size_t>(filters->options.stride()->front())};
  const std::int64_t windows = maps.size(0);
  const std::int64_t hidden = expand_weights.size(0);
  const auto height = static_cast<std::int64_t>(shape.output_height());
  const auto width = static_cast<std::int64_t>(shape.output_width());
  const std::int64_t panel = kPanel;
  KernelOp op{.inputs = {channels_to_end(maps), expand_weights, filters->weight},
              .output_shapes = {{hidden / panel, windows, height, width, panel}, {windows, hidden}},
              .kept_sizes = {windows * maps.size(2) * maps.size(3) * hidden, windows * height * width * hidden},
              .always_finds_first_gradient = false};
  const NormInOp first_norm(expand_norm, op);
  const NormInOp second_norm(filter_norm, op);
  op.run = [shape, first_norm, second_norm](const KernelCall& call) {
    FilteredExpansion layer = shape;
    layer.input = call.inputs[0];
    layer.expand_weights = call.inputs[1];
    layer.filter_weights = call.inputs[2];
    layer.expand_norm = first_norm.in(call);
    layer.filter_norm = second_norm.in(call);
    layer.expanded = call.kept[0];
    layer.filtered = call.kept[1];
    layer.output = call.outputs[0];
    layer.sums = call.outputs[1];
    run_layer(layer, call.pass, torch_workers());
  };
  const std::vector<Tensor> outputs = run_op(std::move(op));
  return {outputs[0], outputs[1] / (height * width)};
}

Tensor gate_and_project(const HiddenMaps& hidden, const Tensor& gate, const Tensor& weights) {
  const Tensor& panels = hidden.panels;
  const auto run = [windows = static_cast<std::size_t>(panels.size(1))](const KernelCall& call) {
    run_layer(GatedProjection{.windows = windows,
                              .hidden = call.inputs[0],
                              .gate = call.inputs[1],
                              .weights = call.inputs[2],
                              .output = call.outputs[0]},
              call.pass, torch_workers());
  };
  return channels_from_end(run_op({.inputs = {panels, gate, weights},
                                   .output_shapes = {{panels.size(1), panels.size(2), panels.size(3), weights.size(0)}},
                                   .run = run})[0]);
}

}  // namespace neume
