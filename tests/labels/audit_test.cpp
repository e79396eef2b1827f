#include "labels/audit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "audio/voice.h"
#include "audio/writer.h"
#include "labels/matching.h"
#include "labels/mismatch.h"
#include "labels/spectrum.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

using Start = Verdict::Start;
using testing::ElementsAre;
using testing::IsEmpty;

/// Adds a tone that rises for `attack_s`, in a straight line or a smooth one, and then decays.
void strike(std::vector<float>& samples, const Note& note, double attack_s, bool smooth = false, double level = 0.1) {
  const double hertz = hertz_of(note.pitch_midi), length_s = note.offset_s - note.onset_s;
  const auto first = static_cast<std::size_t>(note.onset_s * Spectrum::kRateHz);
  samples.resize(std::max(samples.size(), static_cast<std::size_t>((note.offset_s + 1) * Spectrum::kRateHz)));
  for (std::size_t i = 0; static_cast<double>(i) < length_s * Spectrum::kRateHz; ++i) {
    const double age_s = static_cast<double>(i) / Spectrum::kRateHz, risen = std::min(1.0, age_s / attack_s);
    const double envelope = (smooth ? (1 - std::cos(std::numbers::pi * risen)) / 2 : risen) * std::exp(-age_s) *
                            std::min(1.0, (length_s - age_s) / 0.03);
    for (int harmonic = 1; harmonic <= 8 && harmonic * hertz < 7500; harmonic *= 2) {
      samples[first + i] +=
          static_cast<float>(level * envelope * std::sin(2 * std::numbers::pi * harmonic * hertz * age_s) / harmonic);
    }
  }
}

/// Uneven times, so that the tune fits itself at no shift.
std::vector<Note> wandering_tune(int count) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Note> notes;
  for (double time_s = 2.5; std::ssize(notes) < count;) {
    notes.push_back({time_s, time_s + 0.4, static_cast<double>(55 + random() % 20)});
    time_s += 0.5 + static_cast<double>(random() % 30) / 100;
  }
  return notes;
}

class AuditTest : public testing::Test {
 protected:
  void record(std::span<const float> samples, int rate_hz = Spectrum::kRateHz) {
    write_audio(audio_, samples, rate_hz);
  }

  void play(std::span<const Note> notes) {
    std::vector<float> samples;
    for (const Note& note : notes) strike(samples, note, 0.005);
    record(samples);
  }

  Audit audit(std::span<const Note> labels, std::span<const std::vector<Note>> estimates = {},
              AuditMethod method = AuditMethod::kAuto) {
    return Auditor({.method = method, .threads = 1}).audit(audio_, labels, estimates);
  }

  TemporaryFolder folder_;
  std::filesystem::path audio_ = folder_ / "song.wav";
};

TEST(Spectrum, ReadsASteadySineAsItsAmplitudeAtEveryLevelAndAcrossBlocks) {
  for (int pitch = 21; pitch <= 108; pitch += 3) {
    std::vector<float> samples(18 * Spectrum::kRateHz);
    const double step = 2 * std::numbers::pi * hertz_of(pitch) / Spectrum::kRateHz;
    for (std::size_t i = std::size_t{14} * Spectrum::kRateHz; i < samples.size(); ++i) {
      samples[i] = 0.25F * static_cast<float>(std::sin(step * static_cast<double>(i)));
    }
    AudioReader reader(samples, Spectrum::kRateHz, {.sample_rate_hz = Spectrum::kRateHz});
    Spectrum spectrum;
    int blocks = 0;
    spectrum.scan(reader, [&] {
      ++blocks;
      std::array<float, 5> own{}, other{};
      spectrum.read(pitch, 16.3, 0.04, own);
      spectrum.read(pitch + 3, 16.3, 0.04, other);
      EXPECT_THAT(own, testing::Each(testing::FloatNear(0.25F, 0.005F))) << pitch;
      EXPECT_THAT(other, testing::Each(testing::Lt(0.005F))) << pitch;
    });
    EXPECT_EQ(blocks, 2);
  }
}

TEST_F(AuditTest, TellsAttacksOf150MsFromThoseOf20OnEveryKey) {
  for (const bool smooth : {false, true}) {
    std::vector<Note> notes;
    std::vector<float> samples;
    for (int i = 0; i < 2 * 88; ++i) {
      const int key = i / 2;
      notes.push_back({0.5 + 0.9 * i, 1 + 0.9 * i, 21.0 + key});
      strike(samples, notes.back(), i % 2 == 0 ? 0.02 : 0.15, smooth, i % 3 == 0 ? 0.3 : 0.1);
    }
    record(samples);
    const Audit found = audit(notes, {}, smooth ? AuditMethod::kSlope : AuditMethod::kAuto);
    EXPECT_EQ(found.shift_s, 0);
    for (std::size_t i = 0; i < notes.size(); ++i) {
      EXPECT_EQ(found.verdicts[i].start, i % 2 == 0 ? Start::kRight : Start::kSlow) << notes[i].pitch_midi;
    }
  }
}

TEST_F(AuditTest, MovesDeviatedNotesOfChordsAndDeletesUnplayedOnes) {
  std::vector<Note> played;
  for (const Note& note : wandering_tune(12)) {
    for (const double up : {-20, 0, 7}) played.push_back({note.onset_s, note.offset_s, note.pitch_midi + up});
  }
  play(played);
  std::vector<Note> labels = played;
  labels[3] = moved_by({&played[3], 1}, -0.13).front();
  labels[17] = moved_by({&played[17], 1}, 0.1).front();
  labels.push_back({played.back().onset_s + 0.25, played.back().offset_s, played.back().pitch_midi});
  labels.push_back({played.back().offset_s + 0.5, played.back().offset_s + 0.8, 100});

  const Audit found = audit(labels);
  EXPECT_EQ(found.method, AuditMethod::kSlope);
  EXPECT_EQ(found.count(Start::kDeviated), 2);
  EXPECT_EQ(found.count(Start::kUnplayed), 2);
  const auto corrected = corrected_notes(labels, found, {});
  EXPECT_EQ(score_notes(played, corrected, {.onset_s = 0.02}).onset_pitch_offset.f1, 1);
}

TEST_F(AuditTest, EstimatesMustAllAgreeOnADeviationAndGiveItsOnset) {
  const std::vector<Note> played = wandering_tune(8);
  play(played);
  std::vector<Note> labels = played;
  for (const int i : {2, 5}) labels[i] = moved_by({&played[i], 1}, -0.1).front();
  std::vector estimates{moved_by(played, 0.01), moved_by(played, 0.02)};
  estimates[1][5] = labels[5];
  const Audit found = audit(labels, estimates, AuditMethod::kSlope);
  EXPECT_EQ(found.count(Start::kDeviated), 1);
  EXPECT_NEAR(found.verdicts[2].move_s, 0.115, 1e-9);
}

TEST_F(AuditTest, RecoversAWholeFilesShiftInPlayingAndInSinging) {
  const std::vector<Note> notes = wandering_tune(24);
  for (const AuditMethod method : {AuditMethod::kSlope, AuditMethod::kVoice}) {
    method == AuditMethod::kSlope ? play(notes) : record(sing(notes, notes.back().offset_s + 1), kSampleRateHz);
    for (const double shift_s : {-2.0, -0.09, 0.0, 0.517, 2.0}) {
      const Audit found = audit(moved_by(notes, -shift_s), {}, method);
      EXPECT_NEAR(found.shift_s, shift_s, 0.02);
      EXPECT_EQ(found.count(Start::kDeviated) + found.count(Start::kUnplayed) + found.count_octaves(), 0);
    }
  }
}

TEST_F(AuditTest, RefusesTheLabelsOfAnotherPiece) {
  std::vector<Note> notes = wandering_tune(80);
  play(std::span(notes).first(40));
  EXPECT_THROW(audit(moved_by(std::span(notes).last(40), 2.5 - notes[40].onset_s)), Error);
  record(sing(std::span(notes).first(40), notes[40].onset_s), kSampleRateHz);
  EXPECT_THROW(audit(moved_by(std::span(notes).last(40), 2.5 - notes[40].onset_s)), Error);
}

TEST(Mismatches, NameAShiftAndAnOctaveAndNothingElse) {
  const std::vector<Note> heard = wandering_tune(30);
  EXPECT_THAT(find_mismatches(moved_by(heard, -0.03), heard), IsEmpty());
  EXPECT_THAT(find_mismatches({}, heard), IsEmpty());
  EXPECT_THAT(find_mismatches(heard, {}), IsEmpty());
  std::vector<Note> labels = moved_by(heard, -0.48);
  EXPECT_THAT(find_mismatches(labels, heard), ElementsAre("the labels are 0.480 s early"));
  for (Note& label : labels) label.pitch_midi += 12;
  EXPECT_THAT(find_mismatches(moved_by(labels, 2.48), heard),
              ElementsAre("the labels are 2.000 s late", "the labels are 1 octave above what is sung"));
}

TEST(Mismatches, EvenRepeatsOfOneNoteAreNotTakenForAShift) {
  std::vector<Note> heard;
  heard.reserve(20);
  for (int i = 0; i < 20; ++i) heard.push_back({1 + 0.5 * i, 1.4 + 0.5 * i, 60});
  // The labels have one note more at the start, and the transcriber one more at the end.
  EXPECT_THAT(find_mismatches(moved_by(heard, -0.5), heard), IsEmpty());
}

}  // namespace
}  // namespace neume
