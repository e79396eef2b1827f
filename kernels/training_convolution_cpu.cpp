// In a padded copy of a clip, the bins under one row of taps are one run of values, so all three products of a
// convolution read it where it lies.

#include <algorithm>

#include "kernels/shapes.h"
#include "kernels/training_parts_cpu.h"

namespace neume {
namespace cpu {
namespace {

std::size_t reach(const SameSizeConvolution& layer) { return (layer.frame_taps - 1) * layer.dilation; }

/// A padded clip for each worker.
class PaddedClips {
 public:
  PaddedClips(const SameSizeConvolution& layer, std::size_t channels, std::size_t past_frames, std::size_t workers)
      : layer_(layer),
        channels_(channels),
        frame_size_((layer.bins + layer.bin_taps - 1) * channels),
        first_(past_frames * frame_size_ + layer.bin_taps / 2 * channels),
        size_((layer.frames + reach(layer)) * frame_size_),
        scratch_(workers, size_) {}

  /// The distance from one row of taps to the next.
  std::size_t tap_stride() const { return layer_.dilation * frame_size_; }

  /// Calls `body(padded, position, count)` for stretches of adjacent outputs that cover `clip`. `padded` points to the
  /// first tap of the first of them, and `position` counts from the start of the batch.
  template <typename Body>
  void for_each_stretch(std::span<const float> maps, std::size_t clip, int worker, const Body& body) const {
    const std::size_t positions = layer_.frames * layer_.bins;
    const std::size_t length = layer_.bin_taps == 1 ? 96 : layer_.bins;
    const std::size_t stride = layer_.bin_taps == 1 ? length * channels_ : frame_size_;
    float* padded = scratch_[worker];
    float* filled = padded;
    for (std::size_t i = 0; i * length < positions; ++i) {
      float* to = padded + first_ + i * stride;
      std::fill(filled, to, 0);
      filled = std::copy_n(&maps[(clip * positions + i * length) * channels_],
                           std::min(length, positions - i * length) * channels_, to);
    }
    std::fill(filled, padded + size_, 0);
    for (std::size_t i = 0; i * length < positions; ++i) {
      body(padded + i * stride, clip * positions + i * length, std::min(length, positions - i * length));
    }
  }

 private:
  const SameSizeConvolution& layer_;
  std::size_t channels_, frame_size_, first_, size_;
  Scratch scratch_;
};

/// Finds the output, or the gradient of the input: a convolution with the filters reversed and transposed.
void slide(const SameSizeConvolution& layer, Pass pass, std::size_t clips, const Workers& workers) {
  const bool forward = pass == Pass::kForward;
  const std::size_t from = forward ? layer.inputs : layer.outputs;
  const std::size_t to = forward ? layer.outputs : layer.inputs;
  const std::size_t taps = layer.frame_taps * layer.bin_taps;
  const std::size_t panel_size = taps * from * kPanel;
  const Scratch packed(1, divide_up(to, kPanel) * panel_size);
  workers.parallel_for(divide_up(to, kPanel), [&](std::size_t panel, int) {
    const std::size_t across = forward ? layer.inputs * taps : taps;
    const std::size_t along = forward ? taps : layer.inputs * taps;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const float* first = &layer.weights.values[panel * kPanel * across + (forward ? tap : taps - 1 - tap)];
      pack_panel({first, across, along}, std::min(kPanel, to - panel * kPanel), from,
                 packed[0] + panel * panel_size + tap * from * kPanel);
    }
  });

  const PaddedClips padded(layer, from, forward ? layer.past_frames : reach(layer) - layer.past_frames, workers.count);
  const Rows<float> results{(forward ? layer.output.values : layer.input.gradient).data(), to};
  const auto multiply = training_steps().multiply;
  workers.parallel_for(clips, [&](std::size_t clip, int worker) {
    padded.for_each_stretch(forward ? layer.input.values : layer.output.gradient, clip, worker,
                            [&](const float* values, std::size_t position, std::size_t count) {
                              multiply({.rows = count,
                                        .columns = to,
                                        .depth = layer.bin_taps * from,
                                        .left = {values, from, 1},
                                        .right = {packed[0], panel_size, kPanel},
                                        .output = {results[position], to},
                                        .runs = layer.frame_taps,
                                        .run_stride = padded.tap_stride()});
                            });
  });
}

/// Each worker's share of the clips has sums of its own, [taps, inputs, outputs], which are then added in order.
void find_weight_gradient(const SameSizeConvolution& layer, std::size_t clips, const Workers& workers) {
  const std::size_t shares = std::min(workers.count, clips);
  const std::size_t run = layer.bin_taps * layer.inputs;
  const Scratch sums(shares, layer.weights.values.size());
  const PaddedClips padded(layer, layer.inputs, layer.past_frames, workers.count);
  const auto multiply = training_steps().multiply;
  workers.parallel_for(shares, [&](std::size_t share, int worker) {
    bool adds = false;
    const auto add_stretch = [&](const float* values, std::size_t position, std::size_t count) {
      for (std::size_t tap = 0; tap < layer.frame_taps; ++tap) {
        multiply({.rows = run,
                  .columns = layer.outputs,
                  .depth = count,
                  .left = {values + tap * padded.tap_stride(), 1, layer.inputs},
                  .right = {&layer.output.gradient[position * layer.outputs], kPanel, layer.outputs},
                  .output = {sums[share] + tap * run * layer.outputs, layer.outputs},
                  .adds = adds});
      }
      adds = true;
    };
    for (std::size_t clip = clips * share / shares; clip < clips * (share + 1) / shares; ++clip) {
      padded.for_each_stretch(layer.input.values, clip, worker, add_stretch);
    }
  });

  constexpr std::size_t kBlock = kTrainedChannelMultiple;
  const std::size_t taps = layer.frame_taps * layer.bin_taps;
  workers.parallel_for(layer.outputs / kBlock, [&](std::size_t block, int) {
    for (std::size_t input = 0; input < layer.inputs; ++input) {
      for (std::size_t tap = 0; tap < taps; ++tap) {
        const std::size_t at = (tap * layer.inputs + input) * layer.outputs + block * kBlock;
        float totals[kBlock] = {};
        for (std::size_t share = 0; share < shares; ++share) {
          for (std::size_t i = 0; i < kBlock; ++i) totals[i] += sums[share][at + i];
        }
        for (std::size_t i = 0; i < kBlock; ++i) {
          layer.weights.gradient[((block * kBlock + i) * layer.inputs + input) * taps + tap] = totals[i];
        }
      }
    }
  });
}

}  // namespace
}  // namespace cpu

void run_layer(const SameSizeConvolution& layer, Pass pass, const Workers& workers) {
  check_channels("convolution: input", static_cast<int>(layer.inputs), kTrainedChannelMultiple);
  check_channels("convolution: output", static_cast<int>(layer.outputs), kTrainedChannelMultiple);
  if (layer.frame_taps == 0 || layer.bin_taps % 2 == 0 || layer.past_frames > cpu::reach(layer)) {
    fail("convolution: the taps must be centred over the bins, and reach the output's frame");
  }
  const std::size_t positions = layer.frames * layer.bins;
  const std::size_t clips = count_rows("convolution: input", layer.input.values.size(), positions * layer.inputs);
  if (clips == 0) fail("convolution: the batch is empty");
  cpu::check_input("convolution: input", layer.input, clips * positions * layer.inputs);
  cpu::check_output("convolution: output", layer.output, clips * positions * layer.outputs, pass);
  cpu::check_weights("convolution: weights", layer.weights,
                     layer.outputs * layer.inputs * layer.frame_taps * layer.bin_taps, pass);
  if (pass == Pass::kBackward) cpu::find_weight_gradient(layer, clips, workers);
  if (pass == Pass::kForward || !layer.input.gradient.empty()) cpu::slide(layer, pass, clips, workers);
}

}  // namespace neume
