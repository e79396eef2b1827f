#include "models/mfcc.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "audio/resampler.h"
#include "infer/unvoiced.h"
#include "models/separator.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr std::int64_t kMfccFftSamples = 512;
constexpr std::int64_t kMfccHopSamples = 320;
constexpr std::size_t kMfccBlockSamples = 1 << 17;
/// A band is at least this loud, and at most this far below the loudest of the recording.
constexpr double kMelFloorDb = -100;
constexpr double kMelRangeDb = 80;
constexpr std::int64_t kDeltaRadius = 4;

/// Triangles of unit area on Slaney's mel scale, which is linear up to 1 kHz and logarithmic above: [bins, kMelBands].
Tensor mel_filters() {
  constexpr double kKneeHz = 1000, kKneeMel = 15, kNyquistHz = kUnvoicedRateHz / 2.0;
  const double log_hz_per_mel = std::log(6.4) / 27;
  const double top_mel = kKneeMel + std::log(kNyquistHz / kKneeHz) / log_hz_per_mel;
  const Tensor mels = torch::linspace(0, top_mel, kMelBands + 2, torch::kDouble);
  const Tensor hz =
      kKneeHz * torch::where(mels < kKneeMel, mels / kKneeMel, ((mels - kKneeMel) * log_hz_per_mel).exp());
  const Tensor low = hz.narrow(0, 0, kMelBands), centre = hz.narrow(0, 1, kMelBands), high = hz.narrow(0, 2, kMelBands);
  const Tensor bins_F1 = torch::linspace(0, kNyquistHz, kMfccFftSamples / 2 + 1, torch::kDouble).unsqueeze(1);
  const Tensor triangles = torch::minimum((bins_F1 - low) / (centre - low), (high - bins_F1) / (high - centre)).relu();
  return (2 * triangles / (high - low)).to(torch::kFloat);
}

/// Turns a stream of samples into mel bands, a block at a time.
class MelSpectrogram {
 public:
  explicit MelSpectrogram(torch::Device device) : window_(torch::hann_window(kMfccFftSamples, device)) {
    static const Tensor filters = mel_filters();
    filters_FM_ = filters.to(device);
  }

  void push(std::span<const float> samples) {
    for (const float sample : samples) peak_ = std::max(peak_, std::abs(sample));
    pending_.insert(pending_.end(), samples.begin(), samples.end());
    if (std::ssize(pending_) < kMfccFftSamples) return;
    const Tensor block = torch::from_blob(pending_.data(), {std::ssize(pending_)}).to(window_.device());
    const Tensor spectrum_TF = torch::fft_rfft(block.unfold(0, kMfccFftSamples, kMfccHopSamples) * window_);
    blocks_db_.push_back(power_of(spectrum_TF).mm(filters_FM_).log10_().mul_(10));
    pending_.erase(pending_.begin(), pending_.begin() + spectrum_TF.size(0) * kMfccHopSamples);
  }

  /// Ends the stream, and returns its blocks [frames, kMelBands] in decibels against the peak, with their floor.
  std::vector<Tensor> finish() {
    push(std::vector<float>(kMfccFftSamples / 2));
    const double peak_db = peak_ > 0 ? 20 * std::log10(peak_) : 0;
    double floor_db = kMelFloorDb;
    for (const Tensor& block : blocks_db_) {
      floor_db = std::max(floor_db, block.sub_(peak_db).max().item<double>() - kMelRangeDb);
    }
    for (const Tensor& block : blocks_db_) block.clamp_min_(floor_db);
    return std::move(blocks_db_);
  }

 private:
  Tensor window_, filters_FM_;
  std::vector<float> pending_ = std::vector<float>(kMfccFftSamples / 2);
  std::vector<Tensor> blocks_db_;
  float peak_ = 0;
};

/// The derivative of that order, 1 or 2, of a polynomial of that order fitted to the nearest nine frames.
Tensor delta_of(const Tensor& cepstra_TC, int order) {
  const std::int64_t fitted = cepstra_TC.size(0) - 2 * kDeltaRadius;
  if (fitted <= 0) return torch::zeros_like(cepstra_TC);
  Tensor shape = torch::arange(-kDeltaRadius, kDeltaRadius + 1, torch::kDouble).pow(order);
  shape -= shape.mean();
  const Tensor taps = order * shape / shape.square().sum();
  const Tensor middle = torch::zeros({fitted, kCepstra}, cepstra_TC.options());
  for (std::int64_t k = 0; k < taps.size(0); ++k) middle.add_(cepstra_TC.narrow(0, k, fitted), taps[k].item());
  return torch::cat({middle[0].expand({kDeltaRadius, -1}), middle, middle[-1].expand({kDeltaRadius, -1})});
}

}  // namespace

Tensor cepstral_basis() {
  const Tensor bands_M1 = (torch::arange(kMelBands, torch::kDouble).unsqueeze(1) + 0.5) / kMelBands;
  const Tensor cosines = torch::cos(std::numbers::pi * bands_M1 * torch::arange(kCepstra));
  return (cosines / cosines.norm(2, 0)).to(torch::kFloat);
}

Tensor mfcc_features(const SampleSource& samples, int rate_hz, torch::Device device) {
  Resampler resampler(rate_hz, kUnvoicedRateHz, 0);
  MelSpectrogram spectrogram(device);
  std::vector<float> block(kMfccBlockSamples);
  for (std::size_t count = block.size(); count == block.size();) {
    count = samples(block);
    spectrogram.push(resampler.push(std::span(block).first(count)));
  }
  spectrogram.push(resampler.finish());

  std::vector<Tensor> blocks = spectrogram.finish();
  const Tensor basis = cepstral_basis().to(device);
  for (Tensor& bands : blocks) bands = bands.mm(basis);
  const Tensor cepstra_TC = torch::cat(blocks);
  return torch::cat({cepstra_TC, delta_of(cepstra_TC, 1), delta_of(cepstra_TC, 2)}, 1);
}

}  // namespace neume
