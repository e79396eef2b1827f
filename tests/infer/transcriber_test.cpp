#include "neume/transcriber.h"

#include <gtest/gtest.h>

#include <future>

#include "audio/voice.h"
#include "audio/writer.h"
#include "infer/frame_finder.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"
#include "tests/support/random_checkpoint.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

/// An untrained network makes a note of every onset peak at these thresholds.
const TranscribeOptions kEveryPeak{.pitch = Pitch::kSung, .onset_threshold = 0, .silence_threshold = 1};

class Transcribing : public testing::Test {
 protected:
  Transcribing() {
    write_checkpoint(model, random_harmonic());
    write_audio(file, samples, kRateHz);
  }

  static constexpr int kRateHz = 16000;
  const TemporaryFolder folder;
  const std::filesystem::path model = folder / "model.safetensors", file = folder / "tune.wav";
  const std::vector<float> samples = sing(demo_tune(), 3, kRateHz);
};

TEST_F(Transcribing, AFileItsSamplesAndABatchGiveTheSameNotes) {
  const Transcriber transcriber(model);
  const auto notes = transcriber.transcribe(file, kEveryPeak);
  ASSERT_FALSE(notes.empty());
  EXPECT_EQ(transcriber.transcribe(samples, kRateHz, kEveryPeak), notes);

  const auto results = transcriber.transcribe_all(std::array{file, folder / "gone.wav", file}, kEveryPeak);
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0].notes, notes);
  EXPECT_THAT(results[1].error, testing::HasSubstr("gone.wav: cannot read"));
  EXPECT_EQ(results[2].notes, notes);
  EXPECT_THAT([&] { transcriber.transcribe(folder / "gone.wav"); }, fails_with("gone.wav: cannot read"));
}

TEST_F(Transcribing, ThreadsMayShareATranscriber) {
  const Transcriber transcriber(model);
  const auto transcribe = [&] { return transcriber.transcribe(file, kEveryPeak); };
  std::array calls{std::async(std::launch::async, transcribe), std::async(std::launch::async, transcribe)};
  const auto notes = transcribe();
  for (auto& call : calls) EXPECT_EQ(call.get(), notes);
}

TEST_F(Transcribing, ChannelsInMemoryAreMixed) {
  std::vector<float> stereo;
  for (const float sample : samples) stereo.insert(stereo.end(), {0, 2 * sample});
  const Transcriber transcriber(model);
  EXPECT_EQ(transcriber.analyse(AudioSource::of(stereo, kRateHz, 2), kEveryPeak).notes,
            transcriber.transcribe(file, kEveryPeak));
  stereo.pop_back();
  EXPECT_THAT([&] { transcriber.analyse(AudioSource::of(stereo, kRateHz, 2)); }, fails_with("do not divide into 2"));
}

TEST_F(Transcribing, ACallReportsProgressAndCanBeCancelled) {
  const Transcriber transcriber(model, {.threads = 1});
  const std::vector<float> minutes(120 * kSampleRateHz);
  double done = 0;
  const TranscribeOptions options{.on_progress = [&](double fraction) { done = fraction; },
                                  .should_stop = [&] { return done > 0; }};
  EXPECT_THROW(transcriber.transcribe(minutes, kSampleRateHz, options), Cancelled);
  EXPECT_TRUE(done > 0 && done < 0.5) << done;
  EXPECT_THROW(transcriber.transcribe_all(std::array{file, file}, options), Cancelled);
  EXPECT_FALSE(transcriber.transcribe(file, kEveryPeak).empty());
}

TEST_F(Transcribing, TheNotesAreTheDecodersOfTheFrames) {
  FrameFinder finder(read_checkpoint(model));
  const auto frames = finder.frames({.sources = {{file}}}).at(0);
  EXPECT_EQ(frames.size(), frame_count(3 * kSampleRateHz));
  EXPECT_EQ(decode_notes(frames, {DecoderRules::kInterpolated, 0, 1}), Transcriber(model).transcribe(file, kEveryPeak));
}

TEST_F(Transcribing, WrongOptionsAreUsageErrors) {
  EXPECT_THROW(Transcriber(model, {.device = "tpu"}), UsageError);
  EXPECT_THROW(Transcriber(model, {.threads = -1}), UsageError);
  const Transcriber transcriber(model);
  for (const TranscribeOptions& options : {TranscribeOptions{.onset_threshold = 1.5},
                                           {.silence_threshold = kPoison},
                                           {.start_s = 2, .end_s = 1},
                                           {.channel = -2}}) {
    EXPECT_THROW(transcriber.transcribe(file, options), UsageError);
  }
}

TEST(FramesOnAGpu, AreTheCpusForEveryRecordingOfALongBatch) {
  if (usable_gpus().empty()) GTEST_SKIP() << "there is no usable GPU, or this build has no CUDA code";
  const auto tune = sing(demo_tune(), kDemoLengthS);
  const AudioSource source = AudioSource::of(tune, kSampleRateHz);
  const auto onsets = [](const std::vector<Frame>& frames) {
    std::vector<float> values(frames.size());
    std::ranges::transform(frames, values.begin(), &Frame::onset);
    return values;
  };
  for (const Checkpoint& checkpoint : {random_harmonic(), random_efficientnet()}) {
    const auto expected = FrameFinder(checkpoint, {.device = "cpu", .force_fp32 = true}).frames({.sources = {source}});
    FrameFinder gpu(checkpoint, {.device = "cuda", .threads = 4, .force_fp32 = true});
    for (const auto& frames : gpu.frames({.sources = std::vector(80, source)})) {
      EXPECT_TRUE(close_to(onsets(frames), onsets(expected[0]), 1e-3)) << checkpoint.architecture;
    }
  }
}

}  // namespace
}  // namespace neume
