#include "kernels/harmonic_layers.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/grid.h"
#include "kernels/harmonic_layers_cpu.h"
#include "kernels/harmonic_layers_cuda.h"
#include "kernels/shapes.h"

namespace neume {
namespace {

constexpr std::size_t kMaxRowOffsets = 5;
constexpr std::size_t kMaxPoolOffsets = 8;
constexpr std::size_t kMaxMotionOffsets = (kMotionChannels - 2) / 2;

void check_bins(std::string_view what, int bins) {
  if (bins < 1 || bins > kBins) fail("{} has {} bins; use 1 to {}", what, bins, kBins);
}

/// Checks the shapes of each call for the device's own convolution.
class CheckedConvolution final : public Convolution {
 public:
  CheckedConvolution(const ConvolutionWeights& weights, std::unique_ptr<Convolution> unchecked)
      : input_size_(weights.bins * weights.inputs),
        output_size_(weights.bins * weights.outputs),
        unchecked_(std::move(unchecked)) {}

  void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const override {
    if (checked_rows(input, residual, output) > 0) unchecked_->run(input, residual, output);
  }

  void run_inner(std::span<const float> input, std::span<const float> residual,
                 std::span<float> output) const override {
    if (checked_rows(input, residual, output) > 0) unchecked_->run_inner(input, residual, output);
  }

 private:
  std::size_t checked_rows(std::span<const float> input, std::span<const float> residual,
                           std::span<float> output) const {
    const std::size_t rows = count_rows("convolution: input", input.size(), input_size_);
    check_size("convolution: output", output.size(), rows * output_size_);
    if (!residual.empty()) check_size("convolution: residual", residual.size(), output.size());
    return rows;
  }

  std::size_t input_size_, output_size_;
  std::unique_ptr<Convolution> unchecked_;
};

}  // namespace

void stack_harmonics(std::span<const float> frames, const StackOptions& options, std::span<float> spectrum,
                     std::span<float> stack, const Device& device) {
  check_bins("stack_harmonics", options.bins);
  check_size("stack_harmonics: shifts", options.shifts.size(), kStackChannels - 1);
  if (std::ranges::any_of(options.shifts, [](int shift) { return std::abs(shift) > kBins; })) {
    fail("stack_harmonics: a shift is more than {} bins", kBins);
  }
  if (!(options.compression > 0)) fail("stack_harmonics: compression is {}; it must be positive", options.compression);
  const std::size_t rows = count_rows("stack_harmonics: frames", frames.size(), kBins);
  check_size("stack_harmonics: spectrum", spectrum.size(), rows * kSpectrumChannels);
  check_size("stack_harmonics: stack", stack.size(), rows * options.bins * kStackChannels);
  if (rows == 0) return;
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::stack_harmonics(frames, options, spectrum, stack, device);
  }
  cpu::stack_harmonics(frames, options, spectrum, stack, device);
}

std::unique_ptr<Convolution> make_convolution(const ConvolutionWeights& weights, const Device& device,
                                              [[maybe_unused]] Precision precision) {
  const std::size_t offsets = weights.row_offsets.size();
  check_bins("a convolution", weights.bins);
  check_channels("a convolution's input", weights.inputs, kChannelMultiple);
  check_channels("a convolution's output", weights.outputs, kChannelMultiple);
  if (offsets < 1 || offsets > kMaxRowOffsets)
    fail("a convolution reads {} rows; use 1 to {}", offsets, kMaxRowOffsets);
  if (weights.bin_taps % 2 != 1) fail("a convolution reads {} bins; use a positive, odd number", weights.bin_taps);
  check_size("convolution: weights", weights.weights.size(),
             offsets * weights.bin_taps * weights.inputs * weights.outputs);
  check_size("convolution: bias", weights.bias.size(), weights.outputs);
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) {
      return std::make_unique<CheckedConvolution>(weights, cuda::make_convolution(weights, device, precision));
    }
  }
  return std::make_unique<CheckedConvolution>(weights, cpu::make_convolution(weights, device));
}

void find_pitch(std::span<const float> features, std::span<const float> readout, int bins, std::span<float> salience,
                std::span<float> pitch, const Device& device) {
  check_bins("find_pitch", bins);
  check_channels("find_pitch: readout", static_cast<int>(readout.size()), kChannelMultiple);
  const std::size_t rows = count_rows("find_pitch: features", features.size(), bins * readout.size());
  check_size("find_pitch: salience", salience.size(), rows * bins);
  check_size("find_pitch: pitch", pitch.size(), rows * 2);
  if (rows == 0) return;
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::find_pitch(features, readout, bins, salience, pitch, device);
  }
  cpu::find_pitch(features, readout, bins, salience, pitch, device);
}

void follow_pitch(std::span<const float> features, std::span<const float> stack, std::span<const float> salience,
                  std::span<const float> pitch, const FollowOptions& options, std::span<float> followed,
                  const Device& device) {
  check_bins("follow_pitch", options.bins);
  check_channels("follow_pitch: features", options.channels, kChannelMultiple);
  if (options.pool_offsets.size() > kMaxPoolOffsets || options.motion_offsets.size() > kMaxMotionOffsets) {
    fail("follow_pitch takes at most {} pool offsets and {} motion offsets", kMaxPoolOffsets, kMaxMotionOffsets);
  }
  const std::size_t rows = count_rows("follow_pitch: salience", salience.size(), options.bins);
  check_size("follow_pitch: features", features.size(), salience.size() * options.channels);
  check_size("follow_pitch: stack", stack.size(), salience.size() * kStackChannels);
  check_size("follow_pitch: pitch", pitch.size(), rows * 2);
  check_size("follow_pitch: followed", followed.size(), rows * options.outputs());
  if (rows == 0) return;
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::follow_pitch(features, stack, salience, pitch, options, followed, device);
  }
  cpu::follow_pitch(features, stack, salience, pitch, options, followed, device);
}

void join_outputs(std::span<const float> logits, std::span<const float> pitch, std::span<float> outputs,
                  [[maybe_unused]] const Device& device) {
  const std::size_t rows = count_rows("join_outputs: logits", logits.size(), kChannelMultiple);
  check_size("join_outputs: pitch", pitch.size(), rows * 2);
  check_size("join_outputs: outputs", outputs.size(), rows * kJoinedOutputs);
  if (rows == 0) return;
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::join_outputs(logits, pitch, outputs, device);
  }
  cpu::join_outputs(logits, pitch, outputs);
}

}  // namespace neume
