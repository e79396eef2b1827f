#include "labels/adjust.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

namespace neume {
namespace {

std::vector<Note> adjusted(const std::vector<Note>& notes, const std::vector<UnvoicedSegment>& segments) {
  return adjust_onsets(notes, segments).notes;
}

TEST(Adjust, MovesAnOnsetToTheNearestEdgeOnlyFromOutsideAndWithinTheLimit) {
  const std::vector<UnvoicedSegment> segments{{1.01, 1.11}, {1.17, 1.21}};
  const std::vector<std::pair<double, double>> cases{{0.96, 0.96}, {0.961, 1.01}, {1.01, 1.01},  {1.05, 1.05},
                                                     {1.13, 1.11}, {1.14, 1.17},  {1.259, 1.21}, {1.26, 1.26}};
  for (const auto& [given_s, wanted_s] : cases) {
    EXPECT_EQ(adjusted({{given_s, 2, 60}}, segments), (std::vector<Note>{{wanted_s, 2, 60}})) << given_s;
  }
}

TEST(Adjust, WithNoSegmentNothingMoves) {
  const Adjustment result = adjust_onsets(std::vector<Note>{{0, 1, 60}}, {});
  EXPECT_TRUE(result.moves.empty());
  EXPECT_THAT(result.distances_s, testing::ElementsAre(HUGE_VAL));
}

TEST(Adjust, EndsTheNoteBeforeAtTheNewOnsetAndSaysSo) {
  const Adjustment result =
      adjust_onsets(std::vector<Note>{{0.5, 1.14, 60}, {1.14, 2, 62}}, std::vector<UnvoicedSegment>{{1.01, 1.11}});
  EXPECT_EQ(result.notes, (std::vector<Note>{{0.5, 1.11, 60}, {1.11, 2, 62}}));
  EXPECT_THAT(result.moves, testing::ElementsAre(testing::FieldsAre(1, 1.14, 1.11, false, 1.14)));
}

TEST(Adjust, HoldsAnOnsetWhoseMoveWouldHarmANote) {
  const std::vector<UnvoicedSegment> segments{{1.01, 1.11}};
  const std::vector<std::vector<Note>> songs{{{0.97, 1.02, 60}},                 // It would leave 10 ms of itself,
                                             {{1.10, 1.14, 60}, {1.14, 2, 62}},  // or of the note before,
                                             {{0.97, 2, 60}, {1.01, 2, 62}},     // or reach the next onset,
                                             {{0.2, 3, 48}, {1.14, 2, 62}}};     // or cut a long note that it overlaps.
  for (const std::vector<Note>& notes : songs) {
    const Adjustment result = adjust_onsets(notes, segments);
    EXPECT_EQ(result.notes, notes);
    EXPECT_THAT(result.moves, testing::ElementsAre(testing::Field(&OnsetMove::held, true)));
  }
}

TEST(Adjust, KeepsAnyNotesInOrderAndApartAndListsEveryChange) {
  EXPECT_TRUE(rc::check([] {
    const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
    UnvoicedFrames frames(60);
    for (auto&& frame : frames) frame = between(0, 5) == 0;
    std::vector<Note> given(between(0, 14));
    for (Note& note : given) {
      const int onset_ms = between(0, 1200);
      note = {onset_ms / 1000.0, (onset_ms + between(1, 150)) / 1000.0, 60};
    }
    std::ranges::sort(given, {}, &Note::onset_s);
    const Adjustment result = adjust_onsets(given, unvoiced_segments(frames));

    std::vector<Note> replayed = given;
    for (const OnsetMove& move : result.moves) {
      RC_ASSERT(std::abs(move.to_s - move.from_s) < kAdjustLimitS);
      if (!move.held) replayed[move.note].onset_s = move.to_s;
      if (move.cut_from_s) replayed[move.note - 1].offset_s = move.to_s;
    }
    RC_ASSERT(replayed == result.notes);
    RC_ASSERT(std::ranges::is_sorted(replayed, {}, &Note::onset_s));
    const auto length_s = [](const Note& note) { return note.offset_s - note.onset_s; };
    const auto overlap_s = [](const Note& a, const Note& b) { return std::max(0.0, a.offset_s - b.onset_s); };
    for (std::size_t i = 0; i < given.size(); ++i) {
      RC_ASSERT(length_s(replayed[i]) > std::min(length_s(given[i]), kShortestAdjustedS) - 1e-9);
      for (std::size_t j = 0; j < i; ++j)
        RC_ASSERT(overlap_s(replayed[j], replayed[i]) <= overlap_s(given[j], given[i]));
    }
  }));
}

}  // namespace
}  // namespace neume
