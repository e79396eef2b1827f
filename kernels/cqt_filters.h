#pragma once

#include <array>

#include "base/grid.h"

namespace neume {

/// The filters of the CQT, for every device. Each level halves the rate of the one before it, starting from the tape:
///
///   level[l][m] = kHalfBandCentre * x[2m] + sum over j of half_band[j] * (x[2m - 2j - 1] + x[2m + 2j + 1])
///
/// Every level rings on past both ends of the tape; cutting that off would make a clip depend on its batch. Level 0
/// holds the top octave, and one bank serves all levels:
///
///   frame[row][first_bin(l) + b] = sum over t of bank[t][b] * level[l][row * hop(l) + t - kBankRadius]
struct CqtFilters {
  static constexpr int kLevels = kBins / kBinsPerOctave;
  static constexpr int kHalfBandPairs = 9;
  static constexpr int kHalfBandRadius = 2 * kHalfBandPairs - 1;
  /// A halving has a gain of sqrt(2), which is librosa's scale from one octave to the next.
  static constexpr float kHalfBandCentre = 0.70710678F;
  static constexpr int kBankRadius = 91;
  static constexpr int kBankTaps = 2 * kBankRadius + 1;

  static constexpr int hop(int level) { return kHopSamples >> (level + 1); }
  static constexpr int first_bin(int level) { return kBins - (level + 1) * kBinsPerOctave; }

  /// How many samples of `level` on each side of a frame's centre the frame depends on. Level -1 is the tape.
  static constexpr int reach(int level) {
    return level == kLevels - 1 ? kBankRadius : 2 * reach(level + 1) + kHalfBandRadius;
  }

  struct Tap {
    float real, imaginary;
  };

  std::array<float, kHalfBandPairs> half_band;
  std::array<std::array<Tap, kBinsPerOctave>, kBankTaps> bank;
  /// A bin's taps are zero further than this from `kBankRadius`. It falls as the bin rises.
  std::array<int, kBinsPerOctave> radius;
};

/// Designed by the first call.
const CqtFilters& cqt_filters();

}  // namespace neume
