#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "infer/engines.h"
#include "infer/harmonic_plan.h"

namespace neume {

/// The weights of a `harmonic` network, ready on a device. The engine runs them on chunks, and the stream on a few
/// frames at a time; both follow the diagram in infer/harmonic_plan.h.
struct HarmonicNetwork {
  struct Layer {
    std::unique_ptr<Convolution> convolution;
    Context context;
  };

  HarmonicNetwork(const Checkpoint& checkpoint, const ModelTarget& target);

  int bins() const { return plan.stack.bins; }
  int channels() const { return plan.follow.channels; }
  int width() const { return plan.from_pitch.outputs; }

  Device device;
  HarmonicPlan plan;
  std::vector<Layer> pitch_layers, time_layers;
  Layer from_pitch, from_spectrum;
  std::unique_ptr<Convolution> output;  ///< The three logits, padded with zeros to `kChannelMultiple`.
  Buffer<float> readout;
  Context follow_context;
};

/// `network` is on the CPU, and must outlive the result.
std::unique_ptr<StreamModel> make_harmonic_stream(const HarmonicNetwork& network, std::size_t max_rows);

}  // namespace neume
