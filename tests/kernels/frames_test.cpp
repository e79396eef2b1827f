#include "base/grid.h"
#include "kernels/level.h"
#include "kernels/windows.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using FramesTest = BackendTest;
NEUME_TEST_ON(backends(), FramesTest);

TEST_P(FramesTest, GathersWindowsWithZerosPastEitherEnd) {
  for (const std::int64_t rows : {1, 4, 151}) {
    const auto frames = uniform(rows * kBins);
    std::vector<std::int64_t> centres{rows / 2, std::int64_t{1} << 40, -(std::int64_t{1} << 40)};
    for (std::int64_t centre = rows + 6; centre >= -7; --centre) centres.push_back(centre);
    std::vector<float> expected;
    for (const std::int64_t centre : centres) {
      for (int bin = 0; bin < kBins; ++bin) {
        for (std::int64_t row = centre - kWindowRadius; row <= centre + kWindowRadius; ++row) {
          expected.push_back(row >= 0 && row < rows ? frames[row * kBins + bin] : 0);
        }
      }
    }
    const Buffer<std::int64_t> uploaded(device(), centres);
    const Output windows = output(expected.size());
    gather_windows(upload(frames), uploaded.span(), windows.span(), device());
    EXPECT_TRUE(close_to(windows.read(), expected, 0)) << rows << " rows";
  }
}

TEST_P(FramesTest, DividesByTheLevelOfEachClipsPast) {
  constexpr std::size_t kClips = 3;
  for (const std::size_t rows : {1, 130, 701}) {
    // Each clip starts below the floor, turns loud, and fades, so that every frame's level has one source.
    auto frames = uniform(kClips * rows * kBins, 0, 1);
    std::vector<float> peaks(kClips * rows, kLevelFloor);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const auto row = static_cast<float>(i / kBins % rows);  // NOLINT(bugprone-integer-division)
      frames[i] *= row < 3 ? row * kLevelFloor / 4 : 50 / row;
      peaks[i / kBins] = std::max(peaks[i / kBins], frames[i]);
    }
    auto expected = frames;
    for (std::size_t row = 0; row < peaks.size(); ++row) {
      const std::size_t past = std::min<std::size_t>(row % rows, kLevelPastFrames);
      const float level = std::ranges::max(std::span(peaks).subspan(row - past, past + 1));
      for (float& value : std::span(expected).subspan(row * kBins, kBins)) value /= level;
    }
    const Output levelled = output(frames.size());
    const Output workspace = output(peaks.size());
    device().copy(upload(frames), levelled.span());
    divide_by_running_level(levelled.span(), kClips, workspace.span(), device());
    EXPECT_TRUE(close_to(levelled.read(), expected, 1e-6)) << rows << " rows";
    workspace.read();
  }
}

TEST(FrameShapes, AreChecked) {
  const Device device = Device::cpu(1);
  std::vector<float> frames(3 * kBins);
  std::vector<float> three(3);
  const std::vector<std::int64_t> centres{0};
  EXPECT_THAT([&] { gather_windows(three, {}, {}, device); }, fails_with("not rows of 168"));
  EXPECT_THAT([&] { gather_windows(frames, centres, three, device); }, fails_with("windows holds 3 values"));
  EXPECT_THAT([&] { divide_by_running_level(frames, 1, {}, device); }, fails_with("frames holds 504 values"));
  EXPECT_THAT([&] { divide_by_running_level(frames, 2, three, device); }, fails_with("peaks holds 3 values"));
}

TEST(InstructionSet, CanBeForced) {
  force_instruction_set(instruction_sets().back());
  EXPECT_EQ(instruction_set(), instruction_sets().back());
  force_instruction_set(instruction_sets().front());
  EXPECT_EQ(instruction_set(), instruction_sets().front());
  EXPECT_THAT([] { force_instruction_set("MMX"); }, fails_with("use one of " + instruction_sets().front()));
}

}  // namespace
}  // namespace neume
