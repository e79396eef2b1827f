#include "notes/report.h"

#include <gmock/gmock.h>

namespace neume {
namespace {

using Notes = std::vector<Note>;
using Songs = std::vector<Song>;
using testing::HasSubstr;

TEST(Metrics, TolerancesIncludeTheirEdgeAfterRounding) {
  const Notes reference = {{1, 2, 60}};
  EXPECT_EQ(score_notes(reference, Notes{{1.05004, 2.19, 60.49}}).onset_pitch_offset.f1, 1);
  EXPECT_EQ(score_notes(reference, Notes{{1.05006, 2, 60}}).onset.f1, 0);
  EXPECT_EQ(score_notes(reference, Notes{{0.95, 1.8, 60}}).onset_pitch_offset.f1, 1);
  EXPECT_EQ(score_notes(reference, Notes{{1, 2.2001, 60}}).onset_pitch_offset.f1, 0);
}

TEST(Metrics, PitchesAreMidiNumbers) {
  const Scores scores = score_notes(Notes{{0, 1, 60}}, Notes{{0, 1, 61}});
  EXPECT_EQ(scores.onset.f1, 1);
  EXPECT_EQ(scores.onset_pitch.f1, 0);
}

TEST(Metrics, MatchingIsMaximumAlongALongChainOfRivals) {
  // Reference i fits estimates i - 1 and i. Taking the earliest each time leaves the last reference with none.
  Notes reference, estimate;
  constexpr int kCount = 100'000;
  for (int i = 0; i < kCount; ++i) {
    reference.push_back({0.08 * i, 0.08 * i + 1, 60});
    estimate.push_back({0.08 * i + 0.04, 0.08 * i + 1, 60});
  }
  // Only the first reference fits an extra estimate, which comes after its other one.
  reference.front().pitch_midi = 60.4;
  reference.push_back({0.08 * kCount, 0.08 * kCount + 1, 60});
  estimate.push_back({0.045, 1, 60.8});
  EXPECT_EQ(score_notes(reference, estimate).onset_pitch.f1, 1);
}

TEST(Report, MissingAndEmptySongsScoreZeroWithAWarning) {
  const Notes tune = {{0, 1, 60}, {1, 2, 62}};
  const Report report = score_songs(Songs{{"a", tune}, {"b", tune}, {"c", tune}, {"d", {}}},
                                    Songs{{"e", tune}, {"d", tune}, {"c", {}}, {"a", {{0, 1, 60}, {1.08, 2, 62}}}});
  EXPECT_EQ(report.overall.scores.onset.f1, 0.5 / 4);
  EXPECT_EQ(report.overall.onset_100ms.f1, 1.0 / 4);
  EXPECT_THAT(report.warnings,
              testing::ElementsAre(HasSubstr("'b' has no estimate"), HasSubstr("'c' has an empty estimate"),
                                   HasSubstr("'d' has an empty reference"), HasSubstr("'e' has no reference")));
}

TEST(Report, StatesItsConditions) {
  Report report = score_songs({}, {});
  report.conditions = {{"label shift", "\"30 ms\""}};
  EXPECT_THAT(report_as_text(report), HasSubstr("label shift: \"30 ms\"\n"));
  EXPECT_THAT(report_as_json(report), HasSubstr(R"("conditions": {"label shift": "\"30 ms\""})"));
}

}  // namespace
}  // namespace neume
