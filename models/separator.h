#pragma once

#include <memory>

#include "infer/checkpoint.h"
#include "models/torch.h"

namespace neume {

inline constexpr std::int64_t kStftWindowSamples = 3072;
inline constexpr std::int64_t kStftHopSamples = 1024;
/// The bins that a separator sees: those below 7,350 Hz, which recordings at 16 kHz have too.
inline constexpr std::int64_t kMaskBins = 512;

/// [..., samples] to complex [..., frames, bins], under a Hann window. Frame `i` starts at hop `i`.
torch::Tensor short_time_spectrum(const torch::Tensor& samples);

/// The squared magnitudes of complex values.
torch::Tensor power_of(const torch::Tensor& spectrum);

/// Says what share of each bin of a short-time spectrum is voice.
class MaskNetwork : public torch::nn::Module {
 public:
  /// From the power of `kMaskBins` bins in an even number of frames, at any scale, to a mask from 0 to 1.
  virtual torch::Tensor forward(const torch::Tensor& power_BTF) = 0;
  /// The frames each way that a frame's mask depends on.
  virtual int reach_frames() const = 0;

  /// The share of the bottleneck's values that training drops.
  double dropout = 0;
};

/// A network with fresh weights. Fills in the defaults of `checkpoint`'s hyperparameters.
std::shared_ptr<MaskNetwork> make_mask_network(Checkpoint& checkpoint);

}  // namespace neume
