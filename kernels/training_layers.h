#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "base/thread_pool.h"

/// Layers that train on the CPU, on floats. A forward pass writes the values of a layer's outputs. A backward pass
/// reads their gradients and what the forward pass kept, and writes the gradients of the other operands. Maps are
/// channels-last, and channel counts are multiples of `kTrainedChannelMultiple`. For a given number of workers and
/// instruction set, results repeat bit for bit.
namespace neume {

inline constexpr std::size_t kTrainedChannelMultiple = 8;
/// The channels in one panel of a hidden map.
inline constexpr std::size_t kPanel = 16;

enum class Pass { kForward, kBackward };

/// The caller's threads. A second pool would compete with LibTorch's, whose threads spin while they wait.
struct Workers {
  std::size_t count = 1;
  /// As `ThreadPool::parallel_for`.
  std::function<void(std::size_t count, const ThreadPool::Body& body)> parallel_for;
};

/// A pass leaves empty what it has no use for. The gradient of a layer's `input` is also empty if nobody wants it.
struct Operand {
  std::span<float> values, gradient;
};

struct BatchNorm {
  static constexpr std::size_t kKeptPerChannel = 5;

  Operand weight, bias;
  std::span<float> running_mean, running_variance;
  double momentum = 0, epsilon = 0;
  bool frozen = false;  ///< Whether it reads the running statistics, in place of the batch's, and leaves them alone.
  std::span<float> kept;
  std::int64_t* batches = nullptr;  ///< On a GPU, where a forward pass that is not frozen counts itself.

  std::size_t channels() const { return weight.values.size(); }
};

enum class Activation { kNone, kRelu, kSilu };

/// output = activation(norm(input)) + residual, all [rows, channels].
struct Normalisation {
  Operand input, output;
  BatchNorm norm;
  Activation activation = Activation::kNone;
  std::span<const float> residual;  ///< May be empty. Its gradient is the output's.
};

void run_layer(const Normalisation& layer, Pass pass, const Workers& workers);

/// Whether the instruction set in use multiplies bf16 faster than floats.
bool cpu_has_bf16();

/// A convolution with no stride or bias, whose zeros of padding keep the size of its [clips, frames, bins, channels].
struct SameSizeConvolution {
  std::size_t frames = 0, bins = 0, inputs = 0, outputs = 0;
  std::size_t frame_taps = 1, dilation = 1;
  std::size_t past_frames = 0;  ///< How far before an output its first tap lies.
  std::size_t bin_taps = 1;     ///< Odd, and centred.
  bool in_bf16 = false;         ///< Whether the factors of its products are rounded to bf16.
  Operand input, output;
  Operand weights;  ///< [outputs, inputs, frame_taps, bin_taps]

  /// The frames from the first tap to the last.
  std::size_t reach() const { return (frame_taps - 1) * dilation; }
};

void run_layer(const SameSizeConvolution& layer, Pass pass, const Workers& workers);

/// The first half of an inverted residual block: output = silu(norm(depthwise(silu(norm(expand(input)))))).
/// Its hidden channels never meet, so each panel of them goes through all steps while it is in the cache.
struct FilteredExpansion {
  std::size_t windows = 0, height = 0, width = 0;
  std::size_t size = 0, stride = 0;  ///< Of the square filters, which have `size / 2` zeros of padding.
  Operand input;                     ///< [windows, height, width, inputs]
  Operand expand_weights;            ///< [hidden, inputs]
  Operand filter_weights;            ///< [hidden, size, size]
  BatchNorm expand_norm, filter_norm;
  std::span<float> expanded;  ///< Kept: [hidden / kPanel, windows, height, width, kPanel]
  std::span<float> filtered;  ///< Kept, and shaped as the output.
  Operand output;             ///< [hidden / kPanel, windows, output_height(), output_width(), kPanel]
  Operand sums;               ///< Of each window's output: [windows, hidden]

  std::size_t output_height() const { return (height - 1) / stride + 1; }
  std::size_t output_width() const { return (width - 1) / stride + 1; }
};

void run_layer(const FilteredExpansion& layer, Pass pass, const Workers& workers);

/// The second half, up to its norm: output = project(hidden * gate).
struct GatedProjection {
  std::size_t windows = 0;
  Operand hidden;   ///< [channels / kPanel, windows, positions, kPanel]
  Operand gate;     ///< [windows, channels]
  Operand weights;  ///< [outputs, channels]
  Operand output;   ///< [windows, positions, outputs]
};

void run_layer(const GatedProjection& layer, Pass pass, const Workers& workers);

}  // namespace neume
