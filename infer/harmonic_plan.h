#pragma once

#include <string>
#include <vector>

#include "infer/checkpoint.h"
#include "infer/frame_model.h"
#include "kernels/harmonic_layers.h"

namespace neume {

/// One convolution of the `harmonic` network. Its weights are `<name>.conv.weight`, [outputs, inputs, row_offsets,
/// bin_taps], and its batch norm is `<name>.bn`. A ReLU follows.
struct HarmonicLayer {
  std::string name;
  int inputs = 0, outputs = 0;
  std::vector<int> row_offsets;  ///< Evenly spaced, and rising.
  int bin_taps = 1;
};

/// The shape of a `harmonic` network, which its LibTorch module and its fused engine both follow:
///
///   spectrum, stack = stack_harmonics(frames)
///   features        = pitch_layers[0](stack), then features += layer(features) for the rest
///   salience, pitch = find_pitch(features, `readout.weight` [1, channels])
///   state           = from_pitch(follow_pitch(features, stack, salience, pitch)) + from_spectrum(spectrum)
///   state          += layer(state) for each of time_layers
///   logits          = `output.weight` [2, width] state + `output.bias`, then the same of `emphasis` [1, width]
struct HarmonicPlan {
  /// Missing hyperparameters take their defaults. Throws an `Error` for one that is unknown or out of range.
  explicit HarmonicPlan(const Hyperparameters& given);

  Hyperparameters hyperparameters;  ///< With the defaults filled in.
  StackOptions stack;
  std::vector<HarmonicLayer> pitch_layers;
  FollowOptions follow;
  HarmonicLayer from_pitch, from_spectrum;
  std::vector<HarmonicLayer> time_layers;
  Context context;
  int teacher_features = 0;  ///< The outputs of `features`, a linear layer on the state that only training runs.
};

}  // namespace neume
