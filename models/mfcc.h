#pragma once

#include "audio/sample_source.h"
#include "models/torch.h"

/// Mel-frequency cepstral coefficients, as tensor code that serves both devices: on a GPU its transform is cuFFT.
namespace neume {

inline constexpr std::int64_t kMelBands = 128;
inline constexpr std::int64_t kCepstra = 20;
/// The coefficients, their deltas, and their delta-deltas.
inline constexpr std::int64_t kMfccFeatures = 3 * kCepstra;

/// librosa's `mfcc` with an FFT of 512 and a hop of 320, and its `delta` of orders 1 and 2, for a recording that is
/// resampled to 16 kHz and scaled to a peak of 1: [1 + samples / 320, kMfccFeatures]. Frame `i` is centred at 20 i ms.
/// Under nine frames, the deltas are zeros. The mel bands of the whole recording are held, at 92 MB an hour.
torch::Tensor mfcc_features(const SampleSource& samples, int rate_hz, torch::Device device);

/// From the decibels of the mel bands to the coefficients: [kMelBands, kCepstra], on the CPU.
torch::Tensor cepstral_basis();

}  // namespace neume
