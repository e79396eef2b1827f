#include "kernels/cqt_filters.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/cqt.h"

namespace neume {
namespace {

using std::numbers::pi;

static_assert(CqtFilters::reach(-1) < Cqt::kReachFrames * kHopSamples);

double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; k < 25; ++k) {
    term *= x * x / (4 * k * k);
    sum += term;
  }
  return sum;
}

/// A Kaiser-windowed sinc. The octaves below lie under 0.195 cycles a sample, and their aliases above 0.305.
void design_half_band(CqtFilters& filters) {
  constexpr double kBeta = 6.1;
  for (int pair = 0; pair < CqtFilters::kHalfBandPairs; ++pair) {
    const double offset = 2 * pair + 1;
    const double position = offset / (CqtFilters::kHalfBandRadius + 1);
    const double window = bessel_i0(kBeta * std::sqrt(1 - position * position)) / bessel_i0(kBeta);
    filters.half_band[pair] =
        static_cast<float>(std::numbers::sqrt2 * std::sin(pi * offset / 2) / (pi * offset) * window);
  }
}

/// librosa's wavelets for the top octave, read at every second sample. librosa rounds a wavelet's length to an odd
/// number, and centres its Hann window half a sample after the frame.
void design_bank(CqtFilters& filters) {
  const double two_bins = std::exp2(2.0 / kBinsPerOctave);
  const double quality = (two_bins + 1) / (two_bins - 1);
  for (int bin = 0; bin < kBinsPerOctave; ++bin) {
    const double midi = kLowestMidi + static_cast<double>(CqtFilters::first_bin(0) + bin) / kBinsPerSemitone;
    const double cycles_per_sample = 440 * std::exp2((midi - 69) / 12) / kSampleRateHz;
    const double length = quality / cycles_per_sample;
    const double width = 2 * std::floor(length / 2) + 1;
    const double scale = std::sqrt(length) / (width / 4) / std::numbers::sqrt2;
    const int radius = filters.radius[bin] = static_cast<int>((width + 1) / 4);
    for (int tap = -radius; tap <= radius; ++tap) {
      const double position = (2 * tap - 0.5) / width;
      if (std::abs(position) >= 0.5) continue;
      const double hann = 0.5 + 0.5 * std::cos(2 * pi * position);
      const auto value = std::polar(scale * hann, -2 * pi * cycles_per_sample * 2 * tap);
      filters.bank.at(CqtFilters::kBankRadius + tap)[bin] = {static_cast<float>(value.real()),
                                                             static_cast<float>(value.imag())};
    }
  }
}

}  // namespace

const CqtFilters& cqt_filters() {
  static const CqtFilters designed = [] {
    CqtFilters filters{};
    design_half_band(filters);
    design_bank(filters);
    return filters;
  }();
  return designed;
}

}  // namespace neume
