// In a padded copy of a clip, the bins under one row of taps are one run of values, so all three products of a
// convolution read it where it lies. In bf16 that copy holds pairs, of two values that the product adds up: of
// neighbouring channels for the maps, and of two clips for the gradient of the weights.

#include <algorithm>

#include "kernels/shapes.h"
#include "kernels/training_parts_cpu.h"
#include "kernels/training_winograd_cpu.h"

namespace neume {
namespace cpu {
namespace {

/// The positions in a stretch of a convolution that is over time alone.
constexpr std::size_t kRunOfFrames = 96;

/// A padded clip for each worker.
class PaddedClips {
 public:
  PaddedClips(const SameSizeConvolution& layer, std::size_t channels, std::size_t past_frames, std::size_t workers)
      : layer_(layer),
        channels_(channels),
        frame_size_((layer.bins + layer.bin_taps - 1) * channels),
        first_(past_frames * frame_size_ + layer.bin_taps / 2 * channels),
        size_((layer.frames + layer.reach()) * frame_size_),
        scratch_(workers, size_) {}

  /// The distance from one row of taps to the next.
  std::size_t tap_stride() const { return layer_.dilation * frame_size_; }

  /// `fill(position, count, to)` writes some adjacent positions of a clip, counted from its start. Then
  /// `body(padded, position, count)` is called for stretches of adjacent outputs that cover the clip. `padded` points
  /// to the first tap of the first of them.
  template <typename Fill, typename Body>
  void for_each_stretch(int worker, const Fill& fill, const Body& body) const {
    const std::size_t positions = layer_.frames * layer_.bins;
    const std::size_t length = layer_.bin_taps == 1 ? kRunOfFrames : layer_.bins;
    const std::size_t stride = layer_.bin_taps == 1 ? length * channels_ : frame_size_;
    float* padded = scratch_[worker];
    float* filled = padded;
    for (std::size_t i = 0; i * length < positions; ++i) {
      float* to = padded + first_ + i * stride;
      std::fill(filled, to, 0);
      const std::size_t count = std::min(length, positions - i * length);
      fill(i * length, count, to);
      filled = to + count * channels_;
    }
    std::fill(filled, padded + size_, 0);
    for (std::size_t i = 0; i * length < positions; ++i) {
      body(padded + i * stride, i * length, std::min(length, positions - i * length));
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
  const std::size_t words = layer.in_bf16 ? from / 2 : from;
  const std::size_t panel_size = taps * words * kPanel;
  const TrainingSteps& steps = training_steps();
  const Scratch packed(1, divide_up(to, kPanel) * panel_size);
  workers.parallel_for(divide_up(to, kPanel), [&](std::size_t panel, int) {
    const std::size_t across = forward ? layer.inputs * taps : taps;
    const std::size_t along = forward ? taps : layer.inputs * taps;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const float* first = &layer.weights.values[panel * kPanel * across + (forward ? tap : taps - 1 - tap)];
      const std::size_t columns = std::min(kPanel, to - panel * kPanel);
      float* rows = packed[0] + panel * panel_size + tap * words * kPanel;
      if (!layer.in_bf16) pack_panel({first, across, along}, columns, from, rows);
      for (std::size_t word = 0; layer.in_bf16 && word < words; ++word) {
        float two_rows[2 * kPanel];
        pack_panel({first + 2 * word * along, across, along}, columns, 2, two_rows);
        steps.pair_across(two_rows, two_rows + kPanel, columns, rows + word * kPanel);
      }
    }
  });

  const PaddedClips padded(layer, words, forward ? layer.past_frames : layer.reach() - layer.past_frames,
                           workers.count);
  const Rows<const float> maps{(forward ? layer.input.values : layer.output.gradient).data(), from};
  const Rows<float> results{(forward ? layer.output.values : layer.input.gradient).data(), to};
  const auto multiply = layer.in_bf16 ? steps.multiply_pairs : steps.multiply;
  workers.parallel_for(clips, [&](std::size_t clip, int worker) {
    const std::size_t start = clip * layer.frames * layer.bins;
    const auto fill = [&](std::size_t position, std::size_t count, float* copy) {
      if (layer.in_bf16) return steps.pair_neighbours(maps[start + position], count * from, copy);
      std::copy_n(maps[start + position], count * from, copy);
    };
    padded.for_each_stretch(worker, fill, [&](const float* values, std::size_t position, std::size_t count) {
      multiply({.rows = count,
                .columns = to,
                .depth = layer.bin_taps * words,
                .left = {values, words, 1},
                .right = {packed[0], panel_size, kPanel},
                .output = {results[start + position], to},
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
  const Scratch paired_gradients(workers.count, std::max(kRunOfFrames, layer.bins) * layer.outputs);
  const TrainingSteps& steps = training_steps();
  const auto multiply = layer.in_bf16 ? steps.multiply_pairs : steps.multiply;
  const std::size_t positions = layer.frames * layer.bins;
  workers.parallel_for(shares, [&](std::size_t share, int worker) {
    bool adds = false;
    const std::size_t end = clips * (share + 1) / shares;
    for (std::size_t clip = clips * share / shares; clip < end; clip += layer.in_bf16 ? 2 : 1) {
      const auto pair_clips = [&](const float* values, std::size_t channels, std::size_t count, float* words) {
        steps.pair_across(values, clip + 1 < end ? values + positions * channels : nullptr, count * channels, words);
      };
      const auto fill = [&](std::size_t position, std::size_t count, float* copy) {
        const float* values = &layer.input.values[(clip * positions + position) * layer.inputs];
        if (layer.in_bf16) return pair_clips(values, layer.inputs, count, copy);
        std::copy_n(values, count * layer.inputs, copy);
      };
      padded.for_each_stretch(worker, fill, [&](const float* values, std::size_t position, std::size_t count) {
        const float* gradient = &layer.output.gradient[(clip * positions + position) * layer.outputs];
        if (layer.in_bf16) pair_clips(gradient, layer.outputs, count, paired_gradients[worker]);
        for (std::size_t tap = 0; tap < layer.frame_taps; ++tap) {
          multiply({.rows = run,
                    .columns = layer.outputs,
                    .depth = count,
                    .left = {values + tap * padded.tap_stride(), 1, layer.inputs},
                    .right = {layer.in_bf16 ? paired_gradients[worker] : gradient, kPanel, layer.outputs},
                    .output = {sums[share] + tap * run * layer.outputs, layer.outputs},
                    .adds = adds});
        }
        adds = true;
      });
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

bool cpu_has_bf16() { return cpu::fastest_arithmetic(kPanel, kPanel) == cpu::Arithmetic::kBfloat16; }

void run_layer(const SameSizeConvolution& layer, Pass pass, const Workers& workers) {
  check_channels("convolution: input", static_cast<int>(layer.inputs), kTrainedChannelMultiple);
  check_channels("convolution: output", static_cast<int>(layer.outputs), kTrainedChannelMultiple);
  if (layer.frame_taps == 0 || layer.bin_taps % 2 == 0 || layer.past_frames > layer.reach()) {
    fail("convolution: the taps must be centred over the bins, and reach the output's frame");
  }
  const std::size_t positions = layer.frames * layer.bins;
  const std::size_t clips = count_rows("convolution: input", layer.input.values.size(), positions * layer.inputs);
  if (clips == 0) fail("convolution: the batch is empty");
  cpu::check_input("convolution: input", layer.input, clips * positions * layer.inputs);
  cpu::check_output("convolution: output", layer.output, clips * positions * layer.outputs, pass);
  cpu::check_weights("convolution: weights", layer.weights,
                     layer.outputs * layer.inputs * layer.frame_taps * layer.bin_taps, pass);
  if (cpu::suits_winograd(layer)) return cpu::run_by_winograd(layer, pass, clips, workers);
  if (pass == Pass::kBackward) cpu::find_weight_gradient(layer, clips, workers);
  if (pass == Pass::kForward || !layer.input.gradient.empty()) cpu::slide(layer, pass, clips, workers);
}

}  // namespace neume
