#include "labels/listening.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "labels/matching.h"

namespace neume {
namespace {

constexpr std::size_t kListeningBlock = 1 << 14;

/// Adds the part of a note that falls in a block. It starts loud and dies away at its end, so that touching notes of
/// one pitch are heard as two. labels/page/player.js makes the same sound.
void add_tone(const Note& note, double start_s, std::span<float> block) {
  constexpr double kLevel = 0.15, kEdgeS = 0.005, kDecayS = 0.08;
  const double hertz = hertz_of(note.pitch_midi);
  const auto index = [&](double time_s) {
    return static_cast<std::size_t>(std::clamp<double>(std::ceil((time_s - start_s) * kSampleRateHz), 0, block.size()));
  };
  for (std::size_t i = index(note.onset_s), end = index(note.offset_s); i < end; ++i) {
    const double age_s = start_s + static_cast<double>(i) / kSampleRateHz - note.onset_s;
    const double edge = std::min({1.0, age_s / kEdgeS, (note.offset_s - note.onset_s - age_s) / kEdgeS});
    const double angle = 2 * std::numbers::pi * hertz * age_s;
    const double wave = std::sin(angle) * (1 + std::cos(angle));  // With half as much of the second harmonic.
    block[i] += static_cast<float>(kLevel * edge * (1 + std::exp(-age_s / kDecayS)) * wave);
  }
}

}  // namespace

ListeningSurvey survey_for_listening(AudioReader& reader) {
  constexpr float kPeak = 0.9F, kFaintest = 1e-4F;
  std::vector<float> block(kListeningBlock);
  float peak = kFaintest;
  std::size_t samples = 0;
  while (const std::size_t count = reader.read(block)) {
    samples += count;
    for (const float sample : std::span(block).first(count)) peak = std::max(peak, std::abs(sample));
  }
  reader.rewind();
  return {kPeak / peak, samples};
}

void write_listening_mix(const std::filesystem::path& audio, int channel, std::span<const Note> notes,
                         const std::filesystem::path& output, AudioFormat format) {
  AudioReader reader(audio, {.channel = channel, .will_rewind = true});
  const float gain = survey_for_listening(reader).gain;
  AudioWriter writer(output, kSampleRateHz, 2, format);
  std::vector<float> song(kListeningBlock), tones, both;
  std::vector<const Note*> sounding;
  auto next = notes.begin();
  std::size_t done = 0;
  while (const std::size_t count = reader.read(song)) {
    const double start_s = static_cast<double>(done) / kSampleRateHz;
    done += count;
    const double end_s = static_cast<double>(done) / kSampleRateHz;
    for (; next != notes.end() && next->onset_s < end_s; ++next) sounding.push_back(&*next);
    std::erase_if(sounding, [&](const Note* note) { return note->offset_s <= start_s; });
    tones.assign(count, 0);
    for (const Note* note : sounding) add_tone(*note, start_s, tones);
    both.resize(2 * count);
    for (std::size_t i = 0; i < count; ++i) {
      both[2 * i] = std::tanh(tones[i]);  // Chords stay within full scale.
      both[2 * i + 1] = gain * song[i];
    }
    writer.write(both);
  }
  writer.commit();
}

}  // namespace neume
