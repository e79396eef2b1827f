#include "notes/tuning.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace neume {
namespace {

std::vector<double> tune_in_c(std::size_t count) {
  constexpr std::array kScale{60.0, 62.0, 64.0, 65.0, 67.0, 69.0, 71.0};
  std::vector<double> pitches(count);
  for (std::size_t i = 0; i < count; ++i) pitches[i] = kScale[i * 3 % kScale.size()];
  return pitches;
}

/// What `round_to_score` makes of `meant`, sung with `error(index)` semitones added.
std::vector<double> rounded(const std::vector<double>& meant, const std::function<double(double)>& error) {
  std::vector<Note> notes;
  for (const double pitch : meant) {
    const auto index = static_cast<double>(notes.size());
    notes.push_back({index / 2, index / 2 + 0.4, pitch + error(index)});
  }
  round_to_score(notes);
  std::vector<double> pitches(notes.size());
  std::ranges::transform(notes, pitches.begin(), &Note::pitch_midi);
  return pitches;
}

TEST(Tuning, AMelodySungFortyFiveCentsFlatOrSharpKeepsItsIntervals) {
  const auto meant = tune_in_c(30);
  for (const double tuning : {-0.45, 0.45}) {
    EXPECT_EQ(rounded(meant, [&](double index) { return tuning + 0.15 * std::sin(2 * index); }), meant);
  }
}

TEST(Tuning, AMelodyIsTakenForFlatFromFortySevenCentsSharp) {
  const auto meant = tune_in_c(44);
  for (const double tuning : {-0.525, -0.5, 0.46, 0.465}) {
    EXPECT_EQ(rounded(meant, [&](double index) { return tuning + 0.15 * std::sin(2 * index); }), meant) << tuning;
  }
}

TEST(Tuning, FollowsASingerWhoSinksByMoreThanASemitone) {
  const auto meant = tune_in_c(140);
  EXPECT_EQ(rounded(meant, [](double index) { return 0.7 - index / 100; }), meant);
}

TEST(Tuning, TheKeySettlesAPitchBetweenSemitonesButNotOneThatIsClear) {
  auto meant = tune_in_c(30);
  meant[20] = 66;
  EXPECT_EQ(rounded(meant, [](double index) { return index == 7 ? 0.55 : 0.1 * std::sin(2 * index); }), meant);
}

TEST(Tuning, PitchesNearSemitonesRoundToThemInAnyKeyOrNone) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  for (const std::size_t count : {0, 1, 2, 5, 50, 2000}) {
    std::vector<double> meant(count);
    for (double& pitch : meant) pitch = static_cast<double>(48 + random() % 24);
    EXPECT_EQ(rounded(meant, [](double index) { return 0.1 * std::cos(2 * index); }), meant);
    EXPECT_EQ(rounded(meant, [](double) { return 0; }), meant);
  }
}

}  // namespace
}  // namespace neume
