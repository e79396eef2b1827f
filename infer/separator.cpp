#include "infer/separator.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/installation.h"

namespace neume {
namespace {

/// 24 seconds.
constexpr std::size_t kSamplesPerLane = 512 * Separator::kStepSamples;
/// A last chunk is padded to a multiple of this, since the libraries make a plan for each new length.
constexpr std::size_t kPaddingSamples = 16 * Separator::kStepSamples;
/// The seconds of audio that one thread separates in a second.
constexpr double kThreadSpeed = 150;

}  // namespace

std::unique_ptr<Separator> make_separator(const Checkpoint& checkpoint, const std::string& device, int threads) {
  if (checkpoint.architecture != kSeparator) {
    fail<UsageError>("the model is no separator ({}), and cannot separate", checkpoint.architecture);
  }
  check_threads(threads);
  const DeviceChoice choice = parse_device(device);
  return (*static_cast<SeparatorFactory*>(load_symbol("neume_models", "neume_separator_factory")))(checkpoint, choice,
                                                                                                   threads);
}

std::string separation_device(const std::string& device, double audio_s, int threads) {
  const double cpu_s = audio_s / kThreadSpeed / (threads > 0 ? threads : available_threads());
  return parse_device(device).kind == DeviceChoice::Kind::kAuto && cpu_s < kRepaysTorchGpuS ? "cpu" : device;
}

Separation::Separation(Separator& separator, SampleSource mix)
    : separator_(separator), source_(std::move(mix)), mix_(separator.halo_samples()) {}

StemBlock Separation::next() {
  const std::size_t halo = separator_.halo_samples();
  const std::size_t chunk = kSamplesPerLane * separator_.lanes();
  std::size_t held = mix_.size();
  if (!ended_) {
    mix_.resize(halo + chunk + halo);
    held += source_(std::span(mix_).subspan(held));
    ended_ = held < mix_.size();
    mix_.resize(held);
  }
  const std::size_t count = std::min(held - halo, chunk);
  if (count == 0) return {};

  voice_.resize((count + kPaddingSamples - 1) / kPaddingSamples * kPaddingSamples);
  mix_.resize(halo + voice_.size() + halo);
  separator_.run(mix_, voice_);
  backing_.resize(count);
  for (std::size_t i = 0; i < count; ++i) backing_[i] = mix_[halo + i] - voice_[i];

  mix_.resize(held);
  mix_.erase(mix_.begin(), mix_.begin() + static_cast<std::ptrdiff_t>(count));
  return {std::span(voice_).first(count), backing_};
}

SampleSource voice_of(Separator& separator, SampleSource mix) {
  return [separation = std::make_shared<Separation>(separator, std::move(mix)),
          ready = std::span<const float>()](std::span<float> samples) mutable {
    std::size_t count = 0;
    while (count < samples.size()) {
      if (ready.empty()) ready = separation->next().voice;
      if (ready.empty()) break;
      const std::size_t step = std::min(ready.size(), samples.size() - count);
      std::copy_n(ready.data(), step, samples.data() + count);
      ready = ready.subspan(step);
      count += step;
    }
    return count;
  };
}

}  // namespace neume
