#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device.h"

/// The layers of the `harmonic` network. Every array is float, [rows, bins, channels] with a row for each frame, and
/// all arrays of a call have the same rows. Rows and bins past either end read as zeros. Channel counts are multiples
/// of `kChannelMultiple`.
namespace neume {

inline constexpr int kChannelMultiple = 16;
inline constexpr int kStackChannels = 16;
/// `kBins`, padded with zeros to a multiple of `kChannelMultiple`.
inline constexpr int kSpectrumChannels = 176;

struct StackOptions {
  int bins = 0;
  std::vector<int> shifts;  ///< `kStackChannels - 1` distances, in bins, from a fundamental to its partials.
  float compression = 0;
};

/// From `frames` [rows, kBins], makes
///   spectrum[row, b] = log(1 + compression * frames[row, b]) / log(1 + compression), as [rows, kSpectrumChannels]
///   stack[row, b, c] = spectrum[row, b + shifts[c]], and b / bins in the last channel, as [rows, bins, kStackChannels]
void stack_harmonics(std::span<const float> frames, const StackOptions& options, std::span<float> spectrum,
                     std::span<float> stack, const Device& device);

/// A convolution over time and bins; with one bin, over time alone. Batch norm is already folded in.
struct ConvolutionWeights {
  int bins = 1;
  int inputs = 0, outputs = 0;
  std::vector<int> row_offsets;  ///< The rows that an output row reads, relative to itself. At most 5.
  int bin_taps = 1;              ///< Odd, and centred on the output's bin.
  std::vector<float> weights;    ///< [outputs, inputs, row_offsets, bin_taps]
  std::vector<float> bias;       ///< [outputs]
  bool relu = true;
};

class Convolution {
 public:
  virtual ~Convolution() = default;
  /// output = relu(convolution(input)) + residual. `residual` may be empty, or `input`; `output` is neither.
  virtual void run(std::span<const float> input, std::span<const float> residual, std::span<float> output) const = 0;
  /// The same, but may leave out the rows that read past either end.
  virtual void run_inner(std::span<const float> input, std::span<const float> residual, std::span<float> output) const {
    run(input, residual, output);
  }
};

std::unique_ptr<Convolution> make_convolution(const ConvolutionWeights& weights, const Device& device,
                                              Precision precision);

/// The bins on each side of the best one that its fractional position is taken from.
inline constexpr int kPitchRadiusBins = 2;

/// Finds each row's pitch in `features` [rows, bins, channels]:
///   salience[row] = softmax over b of dot(features[row, b], readout), as [rows, bins]
///   pitch[row] = {salience-weighted mean of b, sum of salience}, both over the bins within `kPitchRadiusBins` of the
///                first largest salience, as [rows, 2]
void find_pitch(std::span<const float> features, std::span<const float> readout, int bins, std::span<float> salience,
                std::span<float> pitch, const Device& device);

/// The number of values after the pooled ones in a row of `follow_pitch`.
inline constexpr int kMotionChannels = 16;

struct FollowOptions {
  int bins = 0, channels = 0;
  std::vector<int> pool_offsets;    ///< At most 8.
  std::vector<int> motion_offsets;  ///< At most `(kMotionChannels - 2) / 2`.

  int outputs() const { return static_cast<int>(pool_offsets.size()) * (channels + kStackChannels) + kMotionChannels; }
};

/// Describes each row as seen from the pitches sung around it. A row of `followed` [rows, options.outputs()] holds
///   for each pool offset k:   sum over b of salience[row + k, b] * features[row, b], then the same of `stack`
///   then                      pitch[row][0] / bins, and pitch[row][1]
///   for each motion offset k: with d = pitch[row + k][0] - pitch[row][0], d / (1 + |d|) and |d| / (4 + |d|)
/// and zeros to the end.
void follow_pitch(std::span<const float> features, std::span<const float> stack, std::span<const float> salience,
                  std::span<const float> pitch, const FollowOptions& options, std::span<float> followed,
                  const Device& device);

inline constexpr int kJoinedOutputs = 5;

/// Writes outputs[row] = {logits[row][0], logits[row][1], pitch[row][0], pitch[row][1], logits[row][2]}, as
/// [rows, kJoinedOutputs], from `logits` [rows, kChannelMultiple].
void join_outputs(std::span<const float> logits, std::span<const float> pitch, std::span<float> outputs,
                  const Device& device);

}  // namespace neume
