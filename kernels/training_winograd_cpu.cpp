#include "kernels/training_winograd_cpu.h"

#include <algorithm>
#include <vector>

#include "kernels/training_parts_cpu.h"
#include "kernels/winograd_cpu.h"
#include "kernels/winograd_steps_cpu.h"

namespace neume::cpu {
namespace {

using Index = std::ptrdiff_t;
using winograd::kPoints, winograd::kTaps;

/// Output rows in one product of the weights' gradient.
constexpr Index kGroupRows = 12;

/// The filters that give the output, or reversed and transposed, the gradient of the input.
ConvolutionWeights filters_of(const SameSizeConvolution& layer, Pass pass) {
  const bool forward = pass == Pass::kForward;
  const std::size_t taps = layer.frame_taps * kTaps;
  ConvolutionWeights filters{.bins = static_cast<int>(layer.bins),
                             .inputs = static_cast<int>(forward ? layer.inputs : layer.outputs),
                             .outputs = static_cast<int>(forward ? layer.outputs : layer.inputs),
                             .bin_taps = kTaps,
                             .weights = {std::from_range, layer.weights.values},
                             .relu = false};
  filters.bias.resize(filters.outputs);
  const auto past = static_cast<int>(forward ? layer.past_frames : layer.reach() - layer.past_frames);
  for (std::size_t tap = 0; tap < layer.frame_taps; ++tap) {
    filters.row_offsets.push_back(static_cast<int>(tap * layer.dilation) - past);
  }
  for (std::size_t i = 0; !forward && i < layer.inputs * layer.outputs; ++i) {
    const std::size_t transposed = i % layer.outputs * layer.inputs + i / layer.outputs;
    std::ranges::reverse_copy(layer.weights.values.subspan(transposed * taps, taps), &filters.weights[i * taps]);
  }
  return filters;
}

void slide(const SameSizeConvolution& layer, Pass pass, std::size_t clips, const Workers& workers) {
  const ConvolutionWeights filters = filters_of(layer, pass);
  const std::span maps = pass == Pass::kForward ? layer.input.values : layer.output.gradient;
  const std::span results = pass == Pass::kForward ? layer.output.values : layer.input.gradient;
  std::vector<std::unique_ptr<Convolution>> convolutions(workers.count);
  workers.parallel_for(clips, [&](std::size_t clip, int worker) {
    const auto of_clip = [&](std::span<float> all) {
      return all.subspan(all.size() / clips * clip, all.size() / clips);
    };
    if (!convolutions[worker]) convolutions[worker] = make_winograd_convolution(filters, Device::cpu(1));
    convolutions[worker]->run(of_clip(maps), {}, of_clip(results));
  });
}

/// Adds one clip to `sums`: the gradient of the filters at each point, as [frame_taps, inputs, outputs].
void add_clip(const SameSizeConvolution& layer, std::size_t clip, Rows<float> sums) {
  const winograd::RowShape input{layer.bins, layer.inputs}, output{layer.bins, layer.outputs};
  const auto frames = static_cast<Index>(layer.frames), spacing = static_cast<Index>(layer.dilation);
  const auto taps = static_cast<Index>(layer.frame_taps), past = static_cast<Index>(layer.past_frames);
  const Scratch evaluated(kPoints, (kGroupRows + taps - 1) * input.point_size());
  const Scratch spread(kPoints, kGroupRows * output.point_size());
  const std::span map = layer.input.values.subspan(clip * frames * input.size(), frames * input.size());
  const Rows<const float> gradient{&layer.output.gradient[clip * frames * output.size()], output.size()};

  for (Index phase = 0; phase < spacing; ++phase) {
    for (Index first = phase; first < frames; first += kGroupRows * spacing) {
      const Index count = std::min(kGroupRows, divide_up(frames - first, spacing));
      winograd::evaluate_rows(map, input, {first - past, spacing, count + taps - 1}, evaluated.rows());
      for (Index i = 0; i < count; ++i) {
        winograd::spread_row(gradient[first + i * spacing], output,
                             {spread[0] + i * output.point_size(), spread.rows().stride});
      }
      for (std::size_t point = 0; point < kPoints; ++point) {
        for (Index tap = 0; tap < taps; ++tap) {
          training_steps().multiply({.rows = layer.inputs,
                                     .columns = layer.outputs,
                                     .depth = count * layer.bins / winograd::kTileBins,
                                     .left = {evaluated[point] + tap * input.point_size(), 1, layer.inputs},
                                     .right = {spread[point], kPanel, layer.outputs},
                                     .output = {sums[point] + tap * layer.inputs * layer.outputs, layer.outputs},
                                     .adds = true});
        }
      }
    }
  }
}

/// Each worker's share of the clips has sums of its own, which are then added in order.
void find_weight_gradient(const SameSizeConvolution& layer, std::size_t clips, const Workers& workers) {
  const std::size_t shares = std::min(workers.count, clips), size = layer.weights.values.size() / kTaps;
  std::vector<float> sums(shares * kPoints * size);
  workers.parallel_for(shares, [&](std::size_t share, int) {
    for (std::size_t clip = clips * share / shares; clip < clips * (share + 1) / shares; ++clip) {
      add_clip(layer, clip, {&sums[share * kPoints * size], size});
    }
  });
  workers.parallel_for(layer.outputs, [&](std::size_t output, int) {
    float* gradient = &layer.weights.gradient[output * layer.inputs * layer.frame_taps * kTaps];
    for (std::size_t input = 0; input < layer.inputs; ++input) {
      for (std::size_t frame_tap = 0; frame_tap < layer.frame_taps; ++frame_tap) {
        const Rows<const float> parts{&sums[(frame_tap * layer.inputs + input) * layer.outputs + output], size};
        for (std::size_t tap = 0; tap < kTaps; ++tap) {
          double sixths = 0;
          for (std::size_t i = 0; i < shares * kPoints; ++i)
            sixths += winograd::kTapSixths[i % kPoints][tap] * *parts[i];
          *gradient++ = static_cast<float>(sixths / 6);
        }
      }
    }
  });
}

}  // namespace

bool suits_winograd(const SameSizeConvolution& layer) {
  return !layer.in_bf16 && layer.bin_taps == kTaps && layer.bins % winograd::kTileBins == 0 &&
         layer.inputs % winograd::kChannelMultiple == 0 && layer.outputs % winograd::kChannelMultiple == 0;
}

void run_by_winograd(const SameSizeConvolution& layer, Pass pass, std::size_t clips, const Workers& workers) {
  if (pass == Pass::kBackward) find_weight_gradient(layer, clips, workers);
  if (pass == Pass::kForward || !layer.input.gradient.empty()) slide(layer, pass, clips, workers);
}

}  // namespace neume::cpu
