#pragma once

#include <vector>

#include "audio/sample_source.h"
#include "models/torch.h"

/// Mel spectrograms, as tensor code that serves both devices: on a GPU the transform is cuFFT.
namespace neume {

struct MelOptions {
  std::int64_t window_samples = 0, hop_samples = 0, bands = 0;
};

/// Options with their filters, which are worth making only once.
struct MelBank : MelOptions {
  explicit MelBank(const MelOptions& options);

  torch::Tensor filters_FM;  ///< On the CPU.
};

/// librosa's `melspectrogram` and `power_to_db`, for a recording that is resampled to 16 kHz and scaled to a peak of 1:
/// `1 + samples / hop_samples` centred frames, in blocks [frames, bands].
std::vector<torch::Tensor> mel_blocks(const SampleSource& samples, int rate_hz, const MelBank& bank,
                                      torch::Device device);

}  // namespace neume
