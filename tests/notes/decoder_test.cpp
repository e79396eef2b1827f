#include "notes/decoder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/grid.h"
#include "notes/targets.h"

namespace neume {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;

constexpr DecoderOptions kPaper{DecoderRules::kPaper};
constexpr DecoderOptions kInterpolated{DecoderRules::kInterpolated};
constexpr Frame kSilent{};

constexpr Frame sung(float pitch, float onset = 0) { return {onset, 0, pitch, 1}; }

auto is_note(double onset_frame, double offset_frame, double pitch) {
  return testing::AllOf(Field(&Note::onset_s, DoubleNear(onset_frame * kFrameS, 1e-6)),
                        Field(&Note::offset_s, DoubleNear(offset_frame * kFrameS, 1e-6)),
                        Field(&Note::pitch_midi, DoubleNear(pitch, 1e-4)));
}

TEST(Decoder, ANoteEndsAtSilenceOrTheNextOnsetAndTakesItsMostFrequentPitch) {
  const std::vector frames{kSilent,        sung(59, 0.9F), sung(60), sung(60), sung(61),
                           sung(64, 0.6F), sung(64),       kSilent,  sung(70), kSilent};
  EXPECT_THAT(decode_notes(frames, kPaper), ElementsAre(is_note(1, 5, 60), is_note(5, 7, 64)));
}

TEST(Decoder, AnOnsetMustBeTheLargestWithinThreeFramesAndReachTheThreshold) {
  const std::vector frames{sung(60, 0.9F), sung(60), sung(60),        sung(60, 0.8F), sung(60),
                           sung(60),       sung(60), sung(60, 0.49F), kSilent};
  EXPECT_THAT(decode_notes(frames, kPaper), ElementsAre(is_note(0, 8, 60)));
}

TEST(Decoder, AnOnsetOutranksSilence) {
  const std::vector frames{Frame{0.9F, 1, 60, 1}, sung(60), kSilent};
  EXPECT_THAT(decode_notes(frames, kPaper), ElementsAre(is_note(0, 2, 60)));
}

TEST(Decoder, NoneCastsNoVote) {
  EXPECT_THAT(decode_notes(std::vector{sung(0, 1), sung(0), sung(62), kSilent}, kPaper),
              ElementsAre(is_note(0, 3, 62)));
  EXPECT_THAT(decode_notes(std::vector{sung(0, 1), sung(0), kSilent}, kPaper), ElementsAre());
}

TEST(Decoder, TheRoundedMeanIsNeitherTheModeNorTheMedianAndPassesOverUnsureFrames) {
  const std::vector frames{sung(60, 1), sung(60), sung(62.2F), Frame{0, 0, 80, 0}, kSilent};
  EXPECT_THAT(decode_notes(frames, {DecoderRules::kRoundedMean}), ElementsAre(is_note(0, 3.5, 61)));
  EXPECT_THAT(decode_notes(std::vector{Frame{1, 0, 80, 0}, kSilent}, {DecoderRules::kRoundedMean}), ElementsAre());
}

TEST(Decoder, KeepsANoteThatLastsToTheEnd) {
  EXPECT_THAT(decode_notes(std::vector{sung(60, 1), sung(60)}, kPaper), ElementsAre(is_note(0, 1, 60)));
  EXPECT_THAT(decode_notes(std::vector{sung(60, 1)}, kPaper), ElementsAre());
}

TEST(Decoder, InterpolatesTimesAndKeepsFractionalPitch) {
  // The onset probabilities lie on a parabola whose top is at 1.25, and silence crosses 0.5 at 4.625.
  const std::vector frames{Frame{0.5875F, 1, 0, 0}, sung(58, 0.8875F), sung(60.3F, 0.7875F), sung(60.3F), sung(60.3F),
                           Frame{0, 0.8F, 0, 0}};
  EXPECT_THAT(decode_notes(frames, kInterpolated), ElementsAre(is_note(1.25, 4.625, 60.3)));
}

TEST(Decoder, TakesANotesPitchFromItsEmphasisedFrames) {
  std::vector frames{sung(58, 1), sung(59), sung(59), sung(59), sung(60), sung(60), kSilent};
  EXPECT_EQ(decode_notes(frames, kInterpolated).at(0).pitch_midi, 59);
  for (Frame& scoop : std::span(frames).first(4)) scoop.emphasis = 0.1F;
  EXPECT_EQ(decode_notes(frames, kInterpolated).at(0).pitch_midi, 60);
}

TEST(Decoder, SmoothingJoinsADoublePeakAndGathersAFlatOne) {
  const auto decode = [](const std::vector<float>& onsets) {
    std::vector<Frame> frames(12, sung(60));
    for (std::size_t i = 0; i < onsets.size(); ++i) frames[2 + i].onset = onsets[i];
    return decode_notes(frames, {DecoderRules::kSmoothed});
  };
  EXPECT_THAT(decode({0.2F, 0.7F, 0.3F, 0.7F, 0.2F}), ElementsAre(is_note(4, 11, 60)));
  EXPECT_THAT(decode({0.45F, 0.45F, 0.45F, 0.45F}), ElementsAre(is_note(3.5, 11, 60)));
  EXPECT_THAT(decode({0.9F}), ElementsAre());
}

TEST(Decoder, WaitsBrieflyForTheVoiceAfterAnOnset) {
  const Frame early_onset{1, 1, 60, 1};
  EXPECT_THAT(decode_notes(std::vector{early_onset, kSilent, sung(60), sung(60), kSilent}, kInterpolated),
              ElementsAre(is_note(0, 3.5, 60)));
  EXPECT_THAT(decode_notes(std::vector{early_onset, kSilent, kSilent, kSilent, kSilent, sung(60)}, kInterpolated),
              ElementsAre());
}

TEST(Decoder, BlocksOfAnySizeGiveTheSameNotes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  std::uniform_real_distribution<float> unit;
  std::vector<Frame> frames(3000);
  for (Frame& frame : frames) frame = {unit(random), 0.6F * unit(random), 50 + 3 * unit(random), unit(random)};
  for (const DecoderOptions& options : {kPaper, kInterpolated, DecoderOptions{DecoderRules::kSmoothed}}) {
    NoteDecoder decoder(options);
    std::vector<Note> notes;
    for (std::span<const Frame> rest = frames; !rest.empty();) {
      const std::size_t size = std::min<std::size_t>(rest.size(), random() % 12);
      decoder.push(rest.first(size), notes);
      rest = rest.subspan(size);
    }
    decoder.finish(notes);
    EXPECT_GT(notes.size(), 100U);
    EXPECT_EQ(notes, decode_notes(frames, options));
  }
}

/// Notes of one frame to a second, half of which touch the one before.
std::vector<Note> random_melody(std::size_t count) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  std::uniform_real_distribution<double> seconds(1.01 * kFrameS, 1);
  std::vector<Note> notes(count);
  double time = 0;
  for (Note& note : notes) {
    note = {time, time + seconds(random), static_cast<double>(60 + random() % 3)};
    time = note.offset_s + (random() % 2 == 0 ? 0 : seconds(random) / 5);
  }
  return notes;
}

TEST(Targets, EveryNoteReturnsWithinAFrameAndWithNoBias) {
  const std::vector<Note> notes = random_melody(5000);
  std::vector<Frame> frames;
  for (const FrameTarget& target :
       frame_targets(notes, static_cast<std::size_t>(notes.back().offset_s / kFrameS) + 3)) {
    frames.push_back({target.is_onset() ? 1.0F : 0.0F, target.pitch_midi > 0 ? 0.0F : 1.0F, target.pitch_midi, 1});
  }
  const std::vector<Note> decoded = decode_notes(frames, kPaper);
  ASSERT_EQ(decoded.size(), notes.size());
  double onset_bias = 0;
  double offset_bias = 0;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    ASSERT_EQ(decoded[i].pitch_midi, notes[i].pitch_midi);
    ASSERT_NEAR(decoded[i].onset_s, notes[i].onset_s, 0.501 * kFrameS);
    ASSERT_NEAR(decoded[i].offset_s, notes[i].offset_s, 0.501 * kFrameS);
    onset_bias += (decoded[i].onset_s - notes[i].onset_s) / static_cast<double>(notes.size());
    offset_bias += (decoded[i].offset_s - notes[i].offset_s) / static_cast<double>(notes.size());
  }
  EXPECT_NEAR(onset_bias, 0, 0.0003);
  EXPECT_NEAR(offset_bias, 0, 0.0003);
}

TEST(Targets, ALaterNoteTakesOverAndAVeryShortOneGetsAFrame) {
  const std::vector<Note> notes{
      {0, 3.2 * kFrameS, 60}, {1.9 * kFrameS, 4 * kFrameS, 62}, {5 * kFrameS, 5.1 * kFrameS, 64}};
  std::vector<float> pitches;
  for (const FrameTarget& target : frame_targets(notes, 7)) pitches.push_back(target.pitch_midi);
  EXPECT_THAT(pitches, ElementsAre(60, 60, 62, 62, 0, 64, 0));
}

}  // namespace
}  // namespace neume
