#include "neume/stream.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <random>

#include "audio/voice.h"
#include "base/grid.h"
#include "neume/transcriber.h"
#include "tests/support/errors.h"
#include "tests/support/random_checkpoint.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

class Streaming : public testing::Test {
 protected:
  /// An untrained network makes a note of every onset peak at these thresholds.
  std::string saved(Checkpoint checkpoint) const {
    checkpoint.decoder.onset_threshold = 0;
    checkpoint.decoder.silence_threshold = 1;
    write_checkpoint(folder / "model.safetensors", checkpoint);
    return folder / "model.safetensors";
  }

  /// In blocks of random sizes up to `most`.
  static std::vector<NoteEvent> events_of(Stream stream, std::span<const float> samples, std::size_t most) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<NoteEvent> events;
    while (!samples.empty()) {
      const std::size_t count = std::min<std::size_t>(samples.size(), random() % (most + 1));
      std::ranges::copy(stream.push(samples.first(count)), std::back_inserter(events));
      samples = samples.subspan(count);
    }
    std::ranges::copy(stream.finish(), std::back_inserter(events));
    return events;
  }

  /// Checks that each start is followed by its end.
  static std::vector<Note> notes_of(const std::vector<NoteEvent>& events) {
    std::vector<Note> notes;
    EXPECT_EQ(events.size() % 2, 0);
    for (std::size_t i = 1; i < events.size(); i += 2) {
      EXPECT_TRUE(events[i - 1].kind == NoteEvent::Kind::kStart && events[i].kind == NoteEvent::Kind::kEnd);
      EXPECT_EQ(events[i - 1].note.onset_s, events[i].note.onset_s);
      notes.push_back(events[i].note);
    }
    return notes;
  }

  static void expect_the_transcribers_notes(const std::string& model, double length_s, int rate_hz) {
    const auto samples = sing(demo_tune(), length_s, rate_hz);
    const auto events = events_of(Stream(rate_hz, model), samples, 1 << 20);
    ASSERT_FALSE(events.empty());
    EXPECT_EQ(notes_of(events), Transcriber(model).transcribe(samples, rate_hz, {.pitch = Pitch::kSung}));
    for (const std::size_t most : {2, 5000}) EXPECT_EQ(events_of(Stream(rate_hz, model), samples, most), events);
  }

  const TemporaryFolder folder;
};

TEST_F(Streaming, GivesTheTranscribersNotesInBlocksOfAnySize) {
  const std::string model = saved(random_harmonic({{"lookahead", {8}}}));
  for (const int rate_hz : {16000, 44100, 48000}) expect_the_transcribers_notes(model, 4, rate_hz);
}

TEST_F(Streaming, TakesAnyLookAhead) {
  for (const double frames : {0, 128}) {
    expect_the_transcribers_notes(saved(random_harmonic({{"lookahead", {frames}}})), 2, kSampleRateHz);
  }
}

TEST_F(Streaming, TakesAModelThatHasNoStreamOfItsOwn) {
  Checkpoint checkpoint = random_efficientnet();
  checkpoint.level = Level::kRunning;
  expect_the_transcribers_notes(saved(checkpoint), 0.7, kSampleRateHz);
}

TEST_F(Streaming, EveryStartEndsAtAnySilenceThreshold) {
  const std::string model = saved(random_harmonic({{"lookahead", {8}}}));
  const auto samples = sing(demo_tune(), 4);
  std::size_t count = 0;
  for (int tenths = 1; tenths < 10; ++tenths) {
    count += notes_of(events_of(Stream(kSampleRateHz, model, {.silence_threshold = tenths / 10.0}), samples, 1 << 20))
                 .size();
  }
  EXPECT_GT(count, 0);
}

TEST_F(Streaming, ReportsAStartOnceItsContextHasArrived) {
  constexpr int kLookAhead = 8;
  Stream stream(kSampleRateHz, saved(random_harmonic({{"lookahead", {kLookAhead}}})));
  const auto samples = sing(demo_tune(), 3);
  std::vector<double> delays;
  for (std::size_t hops = 1; hops * kHopSamples <= samples.size(); ++hops) {
    for (const auto& [kind, note] : stream.push(std::span(samples).subspan((hops - 1) * kHopSamples, kHopSamples))) {
      if (kind == NoteEvent::Kind::kStart) delays.push_back(static_cast<double>(hops) - note.onset_s / kFrameS);
    }
  }
  ASSERT_FALSE(delays.empty());
  // In frames: the CQT's 14, the network's, and the decoder's 3.
  EXPECT_THAT(delays, testing::Each(testing::DoubleNear(14 + kLookAhead + 3, 0.501)));
}

TEST_F(Streaming, RefusesWhatItCannotDo) {
  EXPECT_THAT([&] { Stream(kSampleRateHz, saved(random_efficientnet())); }, fails_with("cannot listen live"));
  const std::string model = saved(random_harmonic());
  EXPECT_THROW(Stream(0, model), UsageError);
  EXPECT_THROW(Stream(kSampleRateHz, model, {.onset_threshold = 2}), UsageError);

  Stream stream(8000, model);
  std::vector<float> block(8000);
  stream.push(block);
  block[4000] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([&] { stream.push(block); }, fails_with("the sample at 1.500 s is NaN"));
  stream.finish();
  EXPECT_TRUE(stream.finish().empty());
  EXPECT_THROW(stream.push({}), UsageError);
}

}  // namespace
}  // namespace neume
