#include "audio/voice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace neume {
namespace {

constexpr double kPi = std::numbers::pi;

using Vowel = std::array<double, 4>;
/// The formants of ah, eh, oh and ee, in Hz.
constexpr std::array<Vowel, 4> kVowels{
    {{800, 1250, 2850, 3900}, {550, 1900, 2700, 3700}, {500, 880, 2800, 3700}, {380, 2300, 2950, 3900}}};
constexpr Vowel kBandwidthsHz{110, 130, 170, 220};

constexpr double kConsonantS = 0.05;
constexpr double kAttackS = 0.025;
constexpr double kReleaseS = 0.03;
constexpr double kGlideS = 0.06;

/// Two poles, with a gain of 1 at 0 Hz.
class Resonator {
 public:
  Resonator(double hz, double bandwidth_hz, int rate_hz)
      : second_(-std::exp(-2 * kPi * bandwidth_hz / rate_hz)),
        first_(2 * std::sqrt(-second_) * std::cos(2 * kPi * std::min(hz / rate_hz, 0.45))) {}

  double operator()(double input) {
    const double output = (1 - first_ - second_) * input + first_ * last_[0] + second_ * last_[1];
    last_ = {output, last_[0]};
    return output;
  }

 private:
  double second_, first_;
  std::array<double, 2> last_{};
};

/// Uniform from -1 to 1, and the same with every standard library.
class Noise {  // NOLINT(bugprone-random-generator-seed): the voice must be repeatable.
 public:
  double operator()() { return 2.0 * static_cast<double>(generator_()) / std::minstd_rand::max() - 1; }

 private:
  std::minstd_rand generator_;
};

/// From 0 at `position` 0 to 1 at 1, smoothly.
double ramp(double position) { return 0.5 - 0.5 * std::cos(kPi * std::clamp(position, 0.0, 1.0)); }

/// The change in airflow through the vocal folds over one cycle: they open slowly, snap shut, and rest.
double glottal_pulse(double phase) {
  constexpr double kOpen = 0.65;
  constexpr double kReturn = 0.02;
  const double opening = phase / kOpen;
  return phase < kOpen ? opening * (2 - 3 * opening) : -std::exp((kOpen - phase) / kReturn);
}

void scale_to_peak(std::span<float> samples, float peak) {
  float found = 0;
  for (const float sample : samples) found = std::max(found, std::abs(sample));
  for (float& sample : samples) sample *= found > 0 ? peak / found : 0;
}

std::vector<float> sing_vowel(const Note& note, double from_midi, double length_s, const Vowel& vowel, int rate_hz,
                              Noise& noise) {
  std::vector<Resonator> formants;
  formants.reserve(vowel.size());
  for (std::size_t i = 0; i < vowel.size(); ++i) formants.emplace_back(vowel[i], kBandwidthsHz[i], rate_hz);
  std::vector<float> samples(static_cast<std::size_t>(length_s * rate_hz));
  double phase = 0;
  double jitter = 0;
  double shimmer = 1;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double time_s = static_cast<double>(i) / rate_hz;
    const double vibrato = 0.25 * ramp((time_s - 0.15) / 0.3) * std::sin(2 * kPi * 5.5 * time_s);
    const double midi = std::lerp(from_midi, note.pitch_midi, ramp(time_s / kGlideS)) + vibrato + jitter;
    phase += 440 * std::exp2((midi - 69) / 12) / rate_hz;
    if (phase >= 1) {
      phase -= std::floor(phase);
      jitter = 0.9 * jitter + 0.04 * noise();
      shimmer = 1 + 0.03 * noise();
    }
    const double loudness = ramp(time_s / kAttackS) * ramp((length_s - time_s) / kReleaseS) / (1 + 0.4 * time_s);
    double sample = loudness * (shimmer * glottal_pulse(phase) + 0.03 * noise());
    for (Resonator& formant : formants) sample = formant(sample);
    samples[i] = static_cast<float>(sample);
  }
  scale_to_peak(samples, 1);
  return samples;
}

std::vector<float> sing_consonant(double hz, int rate_hz, Noise& noise) {
  Resonator hiss(hz, 1500, rate_hz);
  std::vector<float> samples(static_cast<std::size_t>(kConsonantS * rate_hz));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double position = static_cast<double>(i) / static_cast<double>(samples.size());
    samples[i] = static_cast<float>(hiss(noise()) * std::sin(kPi * position));
  }
  scale_to_peak(samples, 0.12F);
  return samples;
}

}  // namespace

std::vector<float> sing(std::span<const Note> notes, double length_s, int sample_rate_hz) {
  std::vector<float> song(static_cast<std::size_t>(std::round(length_s * sample_rate_hz)));
  const auto add = [&](const std::vector<float>& sound, double start_s) {
    auto at = static_cast<std::ptrdiff_t>(std::round(start_s * sample_rate_hz));
    for (const float sample : sound) {
      if (at >= 0 && at < std::ssize(song)) song[at] += sample;
      ++at;
    }
  };
  Noise noise;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const Note& note = notes[i];
    const bool follows = i > 0 && note.onset_s - notes[i - 1].offset_s < 2 * kConsonantS;
    const double from_midi =
        (follows ? std::midpoint(notes[i - 1].pitch_midi, note.pitch_midi) : note.pitch_midi) - 0.6;
    // A vowel makes way for the next consonant.
    const double end_s =
        std::min(note.offset_s, i + 1 < notes.size() ? notes[i + 1].onset_s - kConsonantS / 2 : length_s);
    const double vowel_s = std::max(0.0, end_s - note.onset_s);
    add(sing_consonant(i % 2 == 0 ? 4500 : 2500, sample_rate_hz, noise), note.onset_s - kConsonantS);
    add(sing_vowel(note, from_midi, vowel_s, kVowels[i % kVowels.size()], sample_rate_hz, noise), note.onset_s);
  }
  scale_to_peak(song, 0.5F);
  return song;
}

std::vector<Note> demo_tune() {
  constexpr double kBeatS = 0.5;
  constexpr std::array kPitches{64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62};
  constexpr std::array<double, kPitches.size()> kBeats{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1.5, 0.5, 2};
  std::vector<Note> notes;
  for (std::size_t i = 0; i < kPitches.size(); ++i) {
    const double onset_s = notes.empty() ? kBeatS : notes.back().offset_s;
    notes.push_back({onset_s, onset_s + kBeats[i] * kBeatS, static_cast<double>(kPitches[i])});
  }
  return notes;
}

}  // namespace neume
