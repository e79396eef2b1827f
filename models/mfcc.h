#pragma once

#include "models/mel.h"

/// Mel-frequency cepstral coefficients.
namespace neume {

inline constexpr MelOptions kMfccMel{.window_samples = 512, .hop_samples = 320, .bands = 128};
inline constexpr std::int64_t kCepstra = 20;
/// The coefficients, their deltas, and their delta-deltas.
inline constexpr std::int64_t kMfccFeatures = 3 * kCepstra;

/// librosa's `mfcc` with an FFT of 512 and a hop of 320, and its `delta` of orders 1 and 2, for a recording that is
/// resampled to 16 kHz and scaled to a peak of 1: [1 + samples / 320, kMfccFeatures]. Frame `i` is centred at 20 i ms.
/// Under nine frames, the deltas are zeros. The mel bands of the whole recording are held, at 92 MB an hour.
torch::Tensor mfcc_features(const SampleSource& samples, int rate_hz, torch::Device device);

/// From the decibels of the mel bands to the coefficients: [bands, kCepstra], on the CPU.
torch::Tensor cepstral_basis();

}  // namespace neume
