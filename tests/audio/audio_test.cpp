#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "audio/folder.h"
#include "audio/reader.h"
#include "audio/resampler.h"
#include "audio/voice.h"
#include "audio/writer.h"
#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

std::vector<float> sine(double hz, std::size_t count, int rate_hz = kSampleRateHz) {
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    samples[i] = static_cast<float>(0.5 * std::sin(2 * std::numbers::pi * hz * static_cast<double>(i) / rate_hz));
  }
  return samples;
}

std::string little_endian(std::uint32_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

/// A 16-bit WAV file, with the lengths in its header replaced if `declared` is given.
std::string wav(const std::vector<std::vector<float>>& channels, int rate_hz = kSampleRateHz,
                std::optional<std::uint32_t> declared = {}) {
  std::string data;
  for (std::size_t i = 0; i < channels[0].size(); ++i) {
    for (const auto& channel : channels) data += little_endian(std::lround(channel[i] * 32768), 2);
  }
  const std::uint32_t count = channels.size();
  return "RIFF" + little_endian(declared.value_or(36 + data.size()), 4) + "WAVEfmt " + little_endian(16, 4) +
         little_endian(1, 2) + little_endian(count, 2) + little_endian(rate_hz, 4) +
         little_endian(2 * count * rate_hz, 4) + little_endian(2 * count, 2) + little_endian(16, 2) + "data" +
         little_endian(declared.value_or(data.size()), 4) + data;
}

std::vector<float> scaled(std::vector<float> samples, float gain) {
  for (float& sample : samples) sample *= gain;
  return samples;
}

float largest_difference(std::span<const float> a, std::span<const float> b, std::size_t margin = 0) {
  if (a.size() != b.size()) return std::numeric_limits<float>::infinity();
  float largest = 0;
  for (std::size_t i = margin; i + margin < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

std::vector<float> read_in_steps(AudioReader& reader, std::size_t step) {
  std::vector<float> all;
  std::vector<float> block(step);
  while (const std::ptrdiff_t count = reader.read(block)) all.insert(all.end(), block.begin(), block.begin() + count);
  return all;
}

constexpr float kOneBit = 1.0F / 32768;

class Audio : public testing::Test {
 protected:
  fs::path file(const std::string& bytes) const {
    write_file(folder / "take.wav", bytes);
    return folder / "take.wav";
  }

  const TemporaryFolder folder;
  const std::vector<float> tone = sine(440, kSampleRateHz);
};

TEST_F(Audio, WrittenFloatsComeBackExactly) {
  const auto loud = scaled(tone, 7);
  AudioWriter writer(folder / "new/loud.wav");
  writer.write(std::span(loud).first(100));
  writer.write(std::span(loud).subspan(100));
  EXPECT_FALSE(fs::exists(folder / "new/loud.wav"));
  writer.commit();
  EXPECT_EQ(read_audio(folder / "new/loud.wav"), loud);
  EXPECT_TRUE(read_file(folder / "new/loud.wav").starts_with("RIFF"));
}

TEST_F(Audio, EveryShortLengthIsExact) {
  for (const std::size_t count : {0, 1, 7, 1023, 16384, 16385}) {
    EXPECT_LE(largest_difference(read_audio(file(wav({sine(440, count)}))), sine(440, count)), kOneBit) << count;
    for (const int needed_hz : {0, 8500}) {
      EXPECT_EQ(read_audio(file(wav({sine(440, count)}, 48000)), {.needed_hz = needed_hz}).size(),
                (count * 44100 + 47999) / 48000);
    }
  }
}

TEST_F(Audio, ResamplingIsTimeAligned) {
  for (const int needed_hz : {0, 8500}) {
    for (const int rate_hz : {8000, 22050, 32000, 44101, 48000, 96000, 192000}) {
      const auto samples = sine(3000, rate_hz, rate_hz);
      AudioReader reader(samples, rate_hz, {.needed_hz = needed_hz});
      EXPECT_LE(largest_difference(read_in_steps(reader, 5000), sine(3000, kSampleRateHz), 2000), 1e-3) << rate_hz;
    }
  }
}

TEST_F(Audio, CheapResamplingKeepsTheTopBinAndAliasesNothingIntoIt) {
  for (const int rate_hz : {22050, 32000, 48000, 96000}) {
    const auto samples = sine(8150, rate_hz, rate_hz);
    AudioReader reader(samples, rate_hz, {.needed_hz = 8500});
    EXPECT_LE(largest_difference(read_in_steps(reader, 5000), sine(8150, kSampleRateHz), 2000), 2e-3) << rate_hz;
  }
  const auto ultrasound = sine(40000, 96000, 96000);
  AudioReader reader(ultrasound, 96000, {.needed_hz = 8500});
  EXPECT_LE(largest_difference(read_in_steps(reader, 5000), std::vector<float>(kSampleRateHz), 2000), 1e-4);
}

TEST_F(Audio, LowRatesKeepTheirTopAndAreHardlyHeldBack) {
  for (const int rate_hz : {8000, 16000}) {
    Resampler resampler(rate_hz, kSampleRateHz, 8500);
    const auto early = resampler.push(sine(0.45 * rate_hz, rate_hz, rate_hz));
    EXPECT_GE(early.size(), 0.99 * kSampleRateHz);
    EXPECT_LE(largest_difference(early, sine(0.45 * rate_hz, early.size()), 2000), 1e-3);
  }
}

TEST_F(Audio, TheSizeOfReadsMakesNoDifference) {
  const auto path = file(wav({tone, sine(300, tone.size())}, 48000));
  for (const std::size_t step : {1, 1000, 100000}) {
    for (const ReadOptions& options : {ReadOptions{}, {.needed_hz = 8500}}) {
      AudioReader reader(path, options);
      EXPECT_EQ(read_in_steps(reader, step), read_audio(path, options));
    }
  }
}

TEST_F(Audio, RewindingGivesTheSameSamplesFromAnyPoint) {
  const auto path = file(wav({tone}, 48000));
  const auto whole = read_audio(path);
  for (const bool will_rewind : {false, true}) {
    for (const std::size_t first_pass : {0, 20000, 90000}) {
      AudioReader reader(path, {.will_rewind = will_rewind});
      std::vector<float> start(first_pass);
      reader.read(start);
      for (int pass = 0; pass < 2; ++pass) {
        reader.rewind();
        EXPECT_EQ(read_in_steps(reader, 7000), whole);
      }
    }
  }
}

TEST_F(Audio, ChannelsAreAveragedOrChosen) {
  const std::vector<float> silence(tone.size());
  EXPECT_LE(largest_difference(read_audio(file(wav({tone, silence}))), scaled(tone, 0.5F)), kOneBit);
  const auto path = file(wav({silence, silence, tone, silence, silence}));
  EXPECT_LE(largest_difference(read_audio(path), scaled(tone, 0.2F)), kOneBit);
  EXPECT_LE(largest_difference(read_audio(path, {.channel = 2}), tone), kOneBit);
  EXPECT_THAT([&] { read_audio(path, {.channel = 5}); }, fails_with("take.wav: it has no such channel, only 5"));
}

TEST_F(Audio, InvertedStereoDoesNotCancel) {
  EXPECT_LE(largest_difference(read_audio(file(wav({tone, scaled(tone, -1)}))), tone), kOneBit);
  EXPECT_LE(largest_difference(read_audio(file(wav({tone, scaled(tone, -0.5F)}))), scaled(tone, 0.75F)), kOneBit);
}

TEST_F(Audio, WideStereoIsInvertedOnlyIfItStaysOpposed) {
  const auto centre = sine(440, 4 * tone.size());
  auto left = scaled(centre, 0.5F);
  auto right = scaled(centre, -0.5F);
  const auto side = sine(700, centre.size());
  for (std::size_t i = 0; i < side.size(); ++i) left[i] += 0.6F * side[i];
  auto mono = read_audio(file(wav({left, right})));
  EXPECT_LE(largest_difference(std::span(mono).first(tone.size()), scaled(sine(700, tone.size()), 0.3F)), kOneBit);
  for (std::size_t i = 0; i < side.size(); ++i) mono[i] -= 0.3F * side[i];
  EXPECT_LE(largest_difference(std::span(mono).last(tone.size()), scaled(tone, 0.5F)), kOneBit);
}

TEST_F(Audio, AWavWithNoLengthIsReadToItsEnd) {
  for (const std::uint32_t declared : {0U, 0x7FFFF000U, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU}) {
    EXPECT_LE(largest_difference(read_audio(file(wav({tone, tone}, kSampleRateHz, declared))), tone), kOneBit)
        << declared;
  }
}

TEST_F(Audio, AFileCutShortSaysWhereItEndsAndIsReadableUpToThere) {
  const auto path = file(wav({tone}).substr(0, 44 + tone.size()));
  EXPECT_THAT([&] { read_audio(path); },
              fails_with("take.wav: the audio ends at 0.50 s, but its header declares 1.00"));
  std::vector<float> start(20000);
  EXPECT_EQ(AudioReader(path).read(start), start.size());
}

TEST_F(Audio, ASampleThatIsNotSoundIsAnErrorWithItsTime) {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity(), 1e30F}) {
    auto samples = tone;
    samples[33075] = bad;
    write_audio(folder / "bad.wav", samples);
    EXPECT_THAT([&] { read_audio(folder / "bad.wav"); }, fails_with("bad.wav: the sample at 0.750 s is"));
  }
}

TEST_F(Audio, RatesAndChannelsPastTheLimitsAreRefused) {
  const auto few = sine(440, 10);
  EXPECT_THAT([&] { read_audio(file(wav({few}, 1))); }, fails_with("1 Hz; Neume takes 4000 to 768000 Hz"));
  EXPECT_THAT([&] { read_audio(file(wav({few}, 768001))); }, fails_with("768001 Hz"));
  EXPECT_THAT([&] { read_audio(file(wav(std::vector(65, few)))); }, fails_with("65 channels"));
  EXPECT_THAT([&] { const AudioReader reader(few, 0); }, fails_with("0 Hz"));
}

TEST_F(Audio, WhatIsNotAudioIsNamed) {
  // The second is for a machine without ffmpeg, such as one that runs scripts/gpu-check.
  const auto is_refused = testing::AnyOf(fails_with("take.wav: cannot decode"), fails_with("take.wav: it is not WAV"));
  EXPECT_THAT([&] { read_audio(folder / "gone.wav"); }, fails_with("gone.wav: cannot read: No such file"));
  EXPECT_THAT([&] { read_audio(folder.path()); }, fails_with("Is a directory"));
  EXPECT_THAT([&] { read_audio(file("")); }, fails_with("take.wav: the file is empty"));
  EXPECT_THAT([&] { read_audio(file("Dear diary")); }, is_refused);
  EXPECT_THAT([&] { read_audio(file(wav({tone}).substr(0, 30))); }, is_refused);
}

TEST_F(Audio, AFolderGivesItsRecordingsInOrder) {
  for (const char* name : {"b/SONG.WAV", "a.mp3", "a.mid", "b/._SONG.WAV", ".git/c.wav", "LICENSE"}) {
    write_file(folder / name, "text");
  }
  write_file(folder / "plain", wav({tone}));
  fs::create_directory_symlink(folder.path(), folder / "b/loop");
  EXPECT_THAT(find_audio_files(folder.path()), ElementsAre(folder / "a.mp3", folder / "b/SONG.WAV", folder / "plain"));
}

TEST(Voice, SingsEachNoteAtItsPitchAndIsSilentBetween) {
  const std::vector<Note> notes{{0.2, 0.7, 57}, {1.2, 1.7, 69}};
  const auto samples = sing(notes, 2);
  ASSERT_EQ(samples.size(), 2 * kSampleRateHz);
  EXPECT_EQ(largest_difference(std::span(samples).subspan(31000, 19000), std::vector<float>(19000)), 0);
  for (const Note& note : notes) {
    const auto steady = std::span(samples).subspan(std::lround((note.onset_s + 0.08) * kSampleRateHz));
    const double period = kSampleRateHz / (440 * std::exp2((note.pitch_midi - 69) / 12));
    const auto mismatch = [&](double lag) {
      return largest_difference(steady.first(2000), steady.subspan(std::lround(lag), 2000));
    };
    for (const double other : {0.5, 0.95, 1.05}) EXPECT_LT(mismatch(period), mismatch(other * period));
  }
}

}  // namespace
}  // namespace neume
