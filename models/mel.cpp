#include "models/mel.h"

#include <algorithm>
#include <cmath>

#include "audio/resampler.h"
#include "infer/unvoiced.h"
#include "models/separator.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr std::size_t kMelBlockSamples = 1 << 17;
/// A band is at least this loud, and at most this far below the loudest of the recording.
constexpr double kMelFloorDb = -100;
constexpr double kMelRangeDb = 80;

/// Triangles of unit area on Slaney's mel scale, which is linear up to 1 kHz and logarithmic above: [bins, bands].
Tensor mel_filters(const MelOptions& options) {
  constexpr double kKneeHz = 1000, kKneeMel = 15, kNyquistHz = kUnvoicedRateHz / 2.0;
  const double log_hz_per_mel = std::log(6.4) / 27;
  const double top_mel = kKneeMel + std::log(kNyquistHz / kKneeHz) / log_hz_per_mel;
  const Tensor mels = torch::linspace(0, top_mel, options.bands + 2, torch::kDouble);
  const Tensor hz =
      kKneeHz * torch::where(mels < kKneeMel, mels / kKneeMel, ((mels - kKneeMel) * log_hz_per_mel).exp());
  const Tensor low = hz.narrow(0, 0, options.bands), centre = hz.narrow(0, 1, options.bands),
               high = hz.narrow(0, 2, options.bands);
  const Tensor bins_F1 = torch::linspace(0, kNyquistHz, options.window_samples / 2 + 1, torch::kDouble).unsqueeze(1);
  const Tensor triangles = torch::minimum((bins_F1 - low) / (centre - low), (high - bins_F1) / (high - centre)).relu();
  return (2 * triangles / (high - low)).to(torch::kFloat);
}

/// Turns a stream of samples into mel bands, a block at a time.
class MelSpectrogram {
 public:
  MelSpectrogram(const MelBank& bank, torch::Device device)
      : options_(bank),
        window_(torch::hann_window(bank.window_samples, device)),
        filters_FM_(bank.filters_FM.to(device)) {}

  void push(std::span<const float> samples) {
    for (const float sample : samples) peak_ = std::max(peak_, std::abs(sample));
    pending_.append_range(samples);
    if (std::ssize(pending_) < options_.window_samples) return;
    const Tensor block = torch::from_blob(pending_.data(), {std::ssize(pending_)}).to(window_.device());
    const Tensor spectrum_TF =
        torch::fft_rfft(block.unfold(0, options_.window_samples, options_.hop_samples) * window_);
    blocks_db_.push_back(power_of(spectrum_TF).mm(filters_FM_).log10_().mul_(10));
    pending_.erase(pending_.begin(), pending_.begin() + spectrum_TF.size(0) * options_.hop_samples);
  }

  /// Ends the stream, and returns its blocks [frames, bands] in decibels against the peak, with their floor.
  std::vector<Tensor> finish() {
    push(std::vector<float>(options_.window_samples / 2));
    const double peak_db = peak_ > 0 ? 20 * std::log10(peak_) : 0;
    double floor_db = kMelFloorDb;
    for (const Tensor& block : blocks_db_) {
      floor_db = std::max(floor_db, block.sub_(peak_db).max().item<double>() - kMelRangeDb);
    }
    for (const Tensor& block : blocks_db_) block.clamp_min_(floor_db);
    return std::move(blocks_db_);
  }

 private:
  MelOptions options_;
  Tensor window_, filters_FM_;
  std::vector<float> pending_ = std::vector<float>(options_.window_samples / 2);
  std::vector<Tensor> blocks_db_;
  float peak_ = 0;
};

}  // namespace

MelBank::MelBank(const MelOptions& options) : MelOptions(options), filters_FM(mel_filters(options)) {}

std::vector<Tensor> mel_blocks(const SampleSource& samples, int rate_hz, const MelBank& bank, torch::Device device) {
  Resampler resampler(rate_hz, kUnvoicedRateHz, 0);
  MelSpectrogram spectrogram(bank, device);
  std::vector<float> block(kMelBlockSamples);
  for (std::size_t count = block.size(); count == block.size();) {
    count = samples(block);
    spectrogram.push(resampler.push(std::span(block).first(count)));
  }
  spectrogram.push(resampler.finish());
  return spectrogram.finish();
}

}  // namespace neume
