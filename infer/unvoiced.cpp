#include "infer/unvoiced.h"

#include <utility>

#include "audio/reader.h"
#include "base/error.h"
#include "base/installation.h"

namespace neume {
namespace {

/// The separator keeps more than this share of the energy of nearly any solo voice, and under 0.6 of a full song's.
constexpr double kSoloEnergyShare = 0.8;

/// Adds the energy of what passes through to `energy`.
SampleSource metered(SampleSource source, double& energy) {
  return [source = std::move(source), &energy](std::span<float> samples) {
    const std::size_t count = source(samples);
    for (const double sample : samples.first(count)) energy += sample * sample;
    return count;
  };
}

}  // namespace

UnvoicedDecoding UnvoicedDecoding::read(const Checkpoint& checkpoint) {
  if (checkpoint.architecture != kUnvoiced) {
    fail<UsageError>("the model's architecture is {}; finding unvoiced frames takes {}", checkpoint.architecture,
                     kUnvoiced);
  }
  if (!checkpoint.weights.contains("prior")) fail("the checkpoint has no prior yet: its training has not finished");
  const std::vector<float>& chances = checkpoint.weight("transitions", {2}).values;
  for (const float chance : chances) {
    if (chance <= 0 || chance >= 1) fail("the checkpoint's transitions hold {}, which is not a chance", chance);
  }
  UnvoicedDecoding decoding{{chances[0], chances[1]}, checkpoint.weight("prior", {1}).values[0]};
  const std::vector<float>& curve = checkpoint.weight("curve", {2 * kUnvoicedCurvePoints}).values;
  for (std::size_t i = 0; i < curve.size(); i += 2) {
    decoding.curve.push_back({.precision = curve[i], .recall = curve[i + 1]});
  }
  return decoding;
}

void UnvoicedDecoding::write(Checkpoint& checkpoint) const {
  // They are vectors, which fp16 storage leaves exact.
  const auto put = [&](const char* name, const std::vector<double>& values) {
    checkpoint.weights[name] = {{std::ssize(values)}, {values.begin(), values.end()}};
  };
  std::vector<double> points;
  for (const UnvoicedScore& score : curve) points.insert(points.end(), {score.precision, score.recall});
  put("transitions", {transitions.start, transitions.end});
  put("prior", {prior});
  put("curve", points);
}

UnvoicedClassifier::UnvoicedClassifier(const Checkpoint& checkpoint, const std::string& device, int threads)
    : decoding_(UnvoicedDecoding::read(checkpoint)) {
  check_threads(threads);
  const DeviceChoice choice = parse_device(device);
  const auto factory = *static_cast<UnvoicedFactory*>(load_symbol("neume_models", "neume_unvoiced_factory"));
  network_ = factory(checkpoint, choice, threads);
}

std::vector<float> UnvoicedClassifier::log_odds(const std::filesystem::path& audio, int channel,
                                                Separator* separator) const {
  const int rate_hz = separator != nullptr ? kSampleRateHz : kUnvoicedRateHz;
  AudioReader reader(audio, {.sample_rate_hz = rate_hz, .channel = channel, .will_rewind = separator != nullptr});
  const SampleSource samples = std::bind_front(&AudioReader::read, &reader);
  if (separator != nullptr) {
    double mix_energy = 0, voice_energy = 0;
    const SampleSource voice = metered(voice_of(*separator, metered(samples, mix_energy)), voice_energy);
    std::vector<float> separated = network_(voice, rate_hz);
    if (voice_energy <= kSoloEnergyShare * mix_energy) return separated;
    reader.rewind();
  }
  return network_(samples, rate_hz);
}

std::vector<UnvoicedSegment> UnvoicedClassifier::segments(std::span<const float> log_odds) const {
  return unvoiced_segments(follow_unvoiced(log_odds, decoding_.transitions, decoding_.prior));
}

}  // namespace neume
