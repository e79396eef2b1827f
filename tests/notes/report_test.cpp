#include "notes/report.h"

#include <gmock/gmock.h>

#include "notes/error_kinds.h"
#include "notes/statistics.h"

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

TEST(Metrics, OctaveErrorsAreNotesRightButForWholeOctaves) {
  const Notes reference = {{0, 1, 60}, {1, 2, 60}, {2, 3, 60}, {3, 4, 60}, {4, 5, 60}};
  const Notes estimate = {{0, 1, 60}, {1, 2, 72.3}, {2, 3, 36}, {3, 4, 67}, {4.2, 5, 72}};
  EXPECT_EQ(count_octave_errors(reference, estimate), 2);
}

TEST(ErrorKinds, FollowMolinasDefinitions) {
  const Notes reference = {{0, 1, 60}, {2, 3, 60}, {3, 4, 62}, {5, 6, 60}, {7, 8, 60}, {9, 10, 60}};
  const Notes estimate = {{0, 0.5, 60},   {0.5, 1.1, 70},  // Split.
                          {2.1, 3.5, 60},                  // Two merged.
                          {6, 6.5, 60},                    // Spurious, and only touching a missed one.
                          {7, 7.1, 60},   {7.5, 7.6, 60},  // Too little of the note for a split.
                          {8.2, 9.2, 60}, {9.2, 10, 60}};  // The first lies mostly outside.
  const SegmentErrors errors = count_segment_errors(reference, estimate);
  EXPECT_THAT(errors, testing::FieldsAre(1, 2, 1, 1));
  EXPECT_THAT(count_segment_errors(reference, reference), testing::FieldsAre(0, 0, 0, 0));
}

TEST(Statistics, TheIntervalOfManySongsIsTheNormalOne) {
  std::vector<double> values(400);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 2 == 0 ? 0.6 : 0.8;
  const Interval interval = bootstrap_interval(values).value_or(Interval());
  EXPECT_NEAR(interval.low, 0.7 - 1.96 * 0.1 / 20, 6e-4);
  EXPECT_NEAR(interval.high, 0.7 + 1.96 * 0.1 / 20, 6e-4);
  EXPECT_FALSE(bootstrap_interval(std::span(values).first(1)));
}

TEST(Statistics, ThePairedTestIsTheSignTestForEqualSizes) {
  EXPECT_EQ(paired_p_value(std::vector<double>(5, 0.1)), 2.0 / 32);
  EXPECT_EQ(paired_p_value(std::vector<double>(30, 0)), 1);
  std::vector<double> fifteen_of_twenty(20, 0.1);
  std::fill_n(fifteen_of_twenty.begin(), 5, -0.1);
  EXPECT_NEAR(paired_p_value(fifteen_of_twenty), 0.0414, 0.005);
}

TEST(Report, MissingAndEmptySongsScoreZeroWithAWarning) {
  const Notes tune = {{0, 1, 60}, {1, 2, 62}};
  const Report report = score_songs(Songs{{"a", tune}, {"b", tune}, {"c", tune}, {"d", {}}},
                                    Songs{{"e", tune}, {"d", tune}, {"c", {}}, {"a", {{0, 1, 60}, {1.08, 2, 62}}}});
  EXPECT_EQ(report.overall.scores[kOnset].f1, 0.5 / 4);
  EXPECT_EQ(report.overall.scores[kWideOnset].f1, 1.0 / 4);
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
