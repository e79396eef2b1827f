#pragma once

#include <cstddef>

/// The time and frequency grid that features, models and notes share.
namespace neume {

inline constexpr int kSampleRateHz = 44100;
/// Frame `i` is centred on sample `kHopSamples * i`.
inline constexpr int kHopSamples = 1024;
inline constexpr double kFrameS = static_cast<double>(kHopSamples) / kSampleRateHz;

inline constexpr int kBins = 168;
inline constexpr int kBinsPerOctave = 24;
inline constexpr int kBinsPerSemitone = kBinsPerOctave / 12;
/// The pitch of bin 0: C2.
inline constexpr int kLowestMidi = 36;

constexpr std::size_t frame_count(std::size_t samples) { return 1 + samples / kHopSamples; }

}  // namespace neume
