#include "notes/unvoiced_frames.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

auto is_unvoiced_between(double start_s, double end_s) {
  return testing::FieldsAre(testing::DoubleNear(start_s, 1e-9), testing::DoubleNear(end_s, 1e-9));
}

double path_log_odds(const UnvoicedFrames& path, std::span<const float> log_odds, const UnvoicedTransitions& chances,
                     double prior) {
  double sum = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const bool before = i > 0 && path[i - 1];
    const double change = before ? chances.end : chances.start;
    sum += std::log(path[i] != before ? change : 1 - change) + (path[i] ? log_odds[i] + prior : 0);
  }
  return sum;
}

TEST(UnvoicedFrames, LabelsOneToFourAreUnvoicedAndTheFirstIsCentredAt20Ms) {
  const TemporaryFolder folder;
  for (const char* text : {"1 \n2 \n5 \n5 \n3 \n4 \n4 \n",
                           "\xEF\xBB\xBF"
                           "1\r\n2\r\n5\r\n5\r\n\r\n3\r\n4.0\r\n4"}) {
    write_file(folder / "a.unv", text);
    EXPECT_THAT(unvoiced_segments(read_unvoiced_frames(folder / "a.unv")),
                testing::ElementsAre(is_unvoiced_between(0.01, 0.05), is_unvoiced_between(0.09, 0.15)));
  }
}

TEST(UnvoicedFrames, RefusesWhatIsNotOneLabelALine) {
  const TemporaryFolder folder;
  for (const char* text : {"5\n0\n", "5\n6\n", "5\n1.5\n", "5\n1 5\n", "5\ns\n"}) {
    write_file(folder / "a.unv", text);
    EXPECT_THAT([&] { read_unvoiced_frames(folder / "a.unv"); }, fails_with("a.unv: line 2"));
  }
}

TEST(UnvoicedFrames, CountsTransitionsWithinClipsOnly) {
  const std::vector<UnvoicedFrames> clips{{false, false, false, true, true}, {false, false}};
  const UnvoicedTransitions chances = count_transitions(clips);
  EXPECT_DOUBLE_EQ(chances.start, (1 + 1) / (4 + 2.0));
  EXPECT_DOUBLE_EQ(chances.end, (0 + 1) / (1 + 2.0));
}

TEST(UnvoicedFrames, ViterbiFindsTheBestOfAllPaths) {
  EXPECT_TRUE(rc::check([] {
    const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
    std::vector<float> log_odds(between(0, 9));
    for (float& value : log_odds) value = static_cast<float>(between(-60, 60)) / 10;
    const UnvoicedTransitions chances{between(1, 100) / 100.0, between(1, 100) / 100.0};
    const double prior = between(-20, 20) / 10.0;
    double best = -HUGE_VAL;
    for (unsigned bits = 0; bits < 1U << log_odds.size(); ++bits) {
      UnvoicedFrames path;
      for (std::size_t i = 0; i < log_odds.size(); ++i) path.push_back((bits >> i & 1U) != 0);
      best = std::max(best, path_log_odds(path, log_odds, chances, prior));
    }
    const UnvoicedFrames found = follow_unvoiced(log_odds, chances, prior);
    RC_ASSERT(found.size() == log_odds.size());
    RC_ASSERT(path_log_odds(found, log_odds, chances, prior) > best - 1e-9);
  }));
}

TEST(UnvoicedFrames, TheBalancingPriorMakesPrecisionEqualRecall) {
  // With even transitions each frame stands alone, so the three likeliest are found, and two of them are right.
  const std::vector<JudgedClip> clips{{{-1, -2, -6}, {true, false, true}}, {{-3, -5}, {true, false}}};
  const UnvoicedScore score = balance_unvoiced(clips, {});
  EXPECT_NEAR(score.prior, 3, 1e-3);
  EXPECT_DOUBLE_EQ(score.precision, 2 / 3.0);
  EXPECT_DOUBLE_EQ(score.recall, 2 / 3.0);
  const std::vector<UnvoicedScore> curve = unvoiced_curve(clips, {});
  EXPECT_THAT(curve.front(), testing::FieldsAre(-12, 0, 0));
  EXPECT_THAT(curve.back(), testing::FieldsAre(12, 0.6, 1));
}

}  // namespace
}  // namespace neume
