#include "labels/spectrum.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/cqt_filters.h"
#include "labels/matching.h"

namespace neume {
namespace {

constexpr int kSpectrumLevels = 8;
constexpr std::size_t kBlockSamples = 1 << 18, kHaloSamples = 1 << 14;
constexpr double kHaloS = static_cast<double>(kHaloSamples) / Spectrum::kRateHz;
constexpr double kLowestBinMidi = 20.5, kHighestBinMidi = 118.5;
/// The share of a level's rate up to which the half-band filter leaves it intact.
constexpr double kIntactShare = 0.36;

/// `place` runs from -1 to 1.
double root_blackman_harris(double place) {
  const double angle = std::numbers::pi * place;
  return std::sqrt(0.35875 + 0.48829 * std::cos(angle) + 0.14128 * std::cos(2 * angle) + 0.01168 * std::cos(3 * angle));
}

/// Halves the rate with the CQT's filter, at a gain of 1. The ends, which lie in the halos, are left at zero.
void halve_rate(std::span<const float> input, std::vector<float>& output) {
  constexpr std::size_t kPairs = CqtFilters::kHalfBandPairs;
  const std::size_t size = input.size() / 2;
  std::vector<float> odd(size);
  for (std::size_t i = 0; i < size; ++i) odd[i] = input[2 * i + 1];
  output.assign(size, 0);
  const auto taps = cqt_filters().half_band;
#pragma omp simd
  for (std::size_t i = kPairs; i < size - kPairs; ++i) {
    float sum = CqtFilters::kHalfBandCentre * input[2 * i];
#pragma GCC unroll 9
    for (std::size_t j = 0; j < kPairs; ++j) sum += taps[j] * (odd[i - j - 1] + odd[i + j]);
    output[i] = sum * CqtFilters::kHalfBandCentre;
  }
}

}  // namespace

double Spectrum::window_s(double pitch_midi) {
  return 1 / (std::exp2(1.0 / kBinsPerOctave) - 1) / hertz_of(pitch_midi);
}

void Spectrum::scan(AudioReader& reader, const std::function<void()>& visit) {
  levels_.resize(kSpectrumLevels);
  std::vector<float>& samples = levels_.front();
  samples.assign(kBlockSamples + 2 * kHaloSamples, 0);
  std::size_t read = reader.read(std::span(samples).subspan(kHaloSamples));
  for (std::size_t start = 0; start < read; start += kBlockSamples) {
    for (int level = 1; level < kSpectrumLevels; ++level) halve_rate(levels_[level - 1], levels_[level]);
    start_s_ = static_cast<double>(start) / kRateHz;
    end_s_ = static_cast<double>(std::min(read, start + kBlockSamples)) / kRateHz;
    visit();
    const auto rest = std::shift_left(samples.begin(), samples.end(), kBlockSamples);
    std::fill(rest, samples.end(), 0.0F);
    read += reader.read({rest, samples.end()});
  }
}

const Spectrum::Bin& Spectrum::bin(double pitch_midi) {
  constexpr double kStepsPerSemitone = 4, kHopsPerWindow = 10;
  const auto [entry, is_new] = bins_.try_emplace(std::lround(pitch_midi * kStepsPerSemitone));
  Bin& bin = entry->second;
  if (!is_new) return bin;

  const double centre_midi = static_cast<double>(entry->first) / kStepsPerSemitone, hertz = hertz_of(centre_midi);
  bin.level = std::clamp(static_cast<int>(std::log2(kIntactShare * kRateHz / hertz)), 0, kSpectrumLevels - 1);
  const double rate_hz = kRateHz >> bin.level, length = window_s(centre_midi) * rate_hz;
  bin.hop = static_cast<int>(std::max(length / kHopsPerWindow, kGridS * rate_hz));
  const auto radius = static_cast<int>(length / 2);
  double total = 0;
  for (int t = -radius; t <= radius; ++t) total += root_blackman_harris(2 * t / length);
  for (int t = -radius; t <= radius; ++t) {
    const double weight = 2 * root_blackman_harris(2 * t / length) / total;
    const double angle = 2 * std::numbers::pi * hertz * t / rate_hz;
    bin.real.push_back(static_cast<float>(weight * std::cos(angle)));
    bin.imaginary.push_back(static_cast<float>(weight * std::sin(angle)));
  }
  return bin;
}

float Spectrum::magnitude(const Bin& bin, std::ptrdiff_t centre) const {
  const std::ptrdiff_t taps = std::ssize(bin.real), first = centre - taps / 2;
  if (first < 0 || first + taps > std::ssize(levels_[bin.level])) return 0;
  const float* samples = levels_[bin.level].data() + first;
  const float *cosines = bin.real.data(), *sines = bin.imaginary.data();
  float real = 0, imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
  for (std::ptrdiff_t t = 0; t < taps; ++t) {
    real += cosines[t] * samples[t];
    imaginary += sines[t] * samples[t];
  }
  return std::sqrt(real * real + imaginary * imaginary);
}

void Spectrum::read(double pitch_midi, double first_s, double step_s, std::span<float> magnitudes) {
  if (pitch_midi < kLowestBinMidi || pitch_midi > kHighestBinMidi || magnitudes.empty()) {
    std::ranges::fill(magnitudes, 0.0F);
    return;
  }
  // A bin is computed at whole hops from the recording's start, so the blocks make no difference.
  const Bin& wanted = bin(pitch_midi);
  const double rate_hz = kRateHz >> wanted.level, hops_per_s = rate_hz / wanted.hop;
  const std::ptrdiff_t origin = std::llround((start_s_ - kHaloS) * rate_hz);
  const double first_hop = std::floor(first_s * hops_per_s);
  const double lead = first_s * hops_per_s - first_hop, step = step_s * hops_per_s;
  sparse_.resize(static_cast<std::size_t>(lead + step * static_cast<double>(magnitudes.size() - 1)) + 2);
  for (std::ptrdiff_t i = 0; i < std::ssize(sparse_); ++i) {
    sparse_[i] = magnitude(wanted, (static_cast<std::ptrdiff_t>(first_hop) + i) * wanted.hop - origin);
  }
  for (std::ptrdiff_t i = 0; i < std::ssize(magnitudes); ++i) {
    const double place = lead + step * static_cast<double>(i);
    const auto before = std::min(static_cast<std::ptrdiff_t>(place), std::ssize(sparse_) - 2);
    const auto part = static_cast<float>(place - static_cast<double>(before));
    magnitudes[i] = sparse_[before] + part * (sparse_[before + 1] - sparse_[before]);
  }
}

}  // namespace neume
