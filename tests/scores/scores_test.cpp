#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "scores/key.h"
#include "scores/notation.h"
#include "scores/quantize.h"
#include "scores/tempo.h"

namespace neume {
namespace {

using Notes = std::vector<Note>;

/// Four bars of 4/4, in quarter notes.
const std::vector<double> kLengths{1.5, 0.5, 1, 1, 2, 0.5, 0.5, 0.75, 0.25, 1.5, 0.5, 0.5, 0.5, 1, 4};

/// Each quarter note is `slowing` times as long as the one before.
Notes performance(double bpm, double start_s, double jitter_s, double slowing = 1) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  Notes notes;
  double quarter_s = 60 / bpm;
  for (int repeat = 0; repeat < 4; ++repeat) {
    for (const double length : kLengths) {
      const double miss_s = jitter_s * (static_cast<double>(random() % 2001) / 1000 - 1);
      notes.push_back({start_s + miss_s, start_s + 0.8 * length * quarter_s, 60});
      start_s += length * quarter_s;
      quarter_s *= std::pow(slowing, length);
    }
  }
  return notes;
}

void expect_the_rhythm(const Notes& notes, const FoundTempo& found) {
  const auto placed = quantize(notes, {found.tempo_bpm, found.downbeat_s, found.map}, {{12, 16}});
  ASSERT_EQ(placed.size(), notes.size());
  EXPECT_EQ(placed[0].on % kWholeTicks, 0);
  for (std::size_t i = 1; i < placed.size(); ++i) {
    EXPECT_EQ(placed[i].on - placed[i - 1].on, kLengths[(i - 1) % kLengths.size()] * kQuarterTicks) << i;
  }
}

TEST(Tempo, FindsASteadyBeatAndItsBars) {
  for (const double bpm : {72.0, 96.0, 131.0}) {
    const Notes notes = performance(bpm, 1.23, 0.03);
    const FoundTempo found = find_tempo(notes, {});
    EXPECT_EQ(found.tempo_bpm, bpm);
    EXPECT_TRUE(found.map.empty());
    expect_the_rhythm(notes, found);
  }
}

TEST(Tempo, FollowsASingerWhoSlowsDown) {
  const Notes notes = performance(110, 0.4, 0.02, 1.004);
  const FoundTempo found = find_tempo(notes, {});
  EXPECT_NEAR(found.tempo_bpm, 98, 4);
  expect_the_rhythm(notes, found);
}

TEST(Tempo, AGivenOneStartsWithTheRecordingOnlyIfTheNotesAgree) {
  const TempoHints hints{.tempo_bpm = 100, .exact = true};
  EXPECT_EQ(find_tempo(performance(100, 2.42, 0.03), hints).downbeat_s, 0);
  EXPECT_NEAR(find_tempo(performance(100, 2.62, 0.03), hints).downbeat_s, 0.22, 0.01);
  EXPECT_EQ(find_tempo({}, hints).tempo_bpm, 100);
}

using Ticks = std::vector<std::pair<std::int64_t, std::int64_t>>;

Ticks ticks_of(const Notes& notes, const Grid& grid) {
  Ticks ticks;
  for (const PlacedNote& placed : quantize(notes, {60, 0}, grid)) ticks.emplace_back(placed.on, placed.off);
  return ticks;
}

TEST(Quantize, EachBeatTakesSixteenthsOrTriplets) {
  const Notes notes{{0.02, 0.3, 60}, {0.35, 0.6, 60}, {0.65, 0.9, 60}, {1.01, 1.2, 60}, {1.27, 1.52, 60}};
  EXPECT_EQ(ticks_of(notes, {{12, 16}}), (Ticks{{0, 16}, {16, 32}, {32, 48}, {48, 60}, {60, 72}}));
}

TEST(Quantize, KeepsWrittenRestsAndChords) {
  const Notes notes{{0, 0.75, 60}, {0, 0.75, 64}, {1, 2, 62}};
  EXPECT_EQ(ticks_of(notes, {{12}}), (Ticks{{0, 36}, {0, 36}, {48, 96}}));
}

TEST(Quantize, MovesANoteSoonerThanLoseItAndNeverLosesALyric) {
  EXPECT_EQ(ticks_of({{0.92, 1, 60}, {1.03, 2, 62}}, {{12}}), (Ticks{{36, 48}, {48, 96}}));
  Notes crowded;
  for (const char* lyric : {"a-", "b-", "c-", "d-", "e"}) {
    const double onset_s = 1 + 0.02 * static_cast<double>(crowded.size());
    crowded.push_back({.onset_s = onset_s, .offset_s = onset_s + 0.02, .lyric = lyric});
  }
  std::string text;
  for (const PlacedNote& placed : quantize(crowded, {60, 0}, {{48}})) text += placed.note.lyric;
  std::erase(text, '-');
  EXPECT_EQ(text, "abcde");
}

TEST(Notation, AnyNotesFillEveryBarAndKeepTheirLengths) {
  EXPECT_TRUE(rc::check([] {
    const TimeSignature metre{*rc::gen::inRange(1, 13), *rc::gen::element(2, 4, 8, 16)};
    const Grid grid{*rc::gen::elementOf(std::vector<std::vector<int>>{{12}, {12, 16, 6}, {3, 2}, {24, 32}, {8}})};
    RC_PRE(metre.bar_ticks() % grid.cell_ticks() == 0);
    Notes notes(*rc::gen::inRange(0, 30));
    double now = 0;
    for (Note& note : notes) {
      note.onset_s = now += *rc::gen::inRange(0, 150) / 100.0;
      note.offset_s = now + *rc::gen::inRange(1, 300) / 100.0;
    }
    const auto placed = quantize(notes, {90, 0}, grid);
    std::int64_t tick = 0;
    std::size_t started = 0;
    bool tied = false, in_triplet = false;
    for (const Bar& bar : notate(placed, 0, metre, grid.cell_ticks())) {
      for (const Glyph& glyph : bar) {
        const int written = glyph.value == 0 ? metre.bar_ticks() : glyph.value * (glyph.dotted ? 3 : 2) / 2;
        RC_ASSERT(glyph.ticks * (glyph.triplet_value > 0 ? 3 : 2) == 2 * written);
        RC_ASSERT(glyph.tied_from == tied);
        RC_ASSERT((glyph.triplet_value > 0) == (in_triplet != glyph.opens_triplet));
        if (!glyph.notes.empty() && !tied) {
          RC_ASSERT(glyph.notes[0].on == tick);
          started += glyph.notes.size();
        }
        tied = glyph.tied_on;
        in_triplet = glyph.triplet_value > 0 && !glyph.closes_triplet;
        tick += glyph.ticks;
      }
      RC_ASSERT(bar.back().position + bar.back().ticks == metre.bar_ticks());
      RC_ASSERT(!in_triplet);
    }
    RC_ASSERT(started == placed.size());
  }));
}

TEST(Notation, ShowsTheMiddleOfTheBar) {
  const std::vector<PlacedNote> notes{{{}, 72, 120}};
  std::vector<int> lengths;
  const std::vector<Bar> bars = notate(notes, 0, {}, 12);
  for (const Glyph& glyph : bars.at(0)) lengths.push_back(glyph.notes.empty() ? -glyph.ticks : glyph.ticks);
  EXPECT_EQ(lengths, (std::vector{-48, -24, 24, 24, -24, -48}));
}

Key key_of(const std::vector<int>& pitches) {
  Notes notes;
  for (const int pitch : pitches) notes.push_back({0, 0.5, static_cast<double>(pitch)});
  return find_key(notes);
}

TEST(Keys, AreFoundAndTransposed) {
  EXPECT_EQ(key_of({63, 65, 67, 68, 70, 72, 74, 75, 70, 67, 63}), (Key{-3, false}));
  EXPECT_EQ(key_of({64, 66, 67, 69, 71, 72, 71, 67, 66, 63, 64}), (Key{1, true}));
  EXPECT_EQ(transposed({1, true}, -2), (Key{-1, true}));
  EXPECT_EQ(transposed({7, false}, 12), (Key{7, false}));
}

TEST(Keys, SpellNotes) {
  EXPECT_EQ(spell(70, {-1}), (Spelling{'B', -1, 4}));
  EXPECT_EQ(spell(70, {5}), (Spelling{'A', 1, 4}));
  EXPECT_EQ(spell(60, {4, true}), (Spelling{'B', 1, 3}));
  EXPECT_EQ(spell(59, {-6}), (Spelling{'C', -1, 4}));
  EXPECT_EQ(spell(63, {}, 64), (Spelling{'D', 1, 4}));
  EXPECT_EQ(spell(68, {}, 67), (Spelling{'A', -1, 4}));
  EXPECT_EQ(signature_alter('C', {2}), 1);
  EXPECT_EQ(signature_alter('G', {2}), 0);
  EXPECT_EQ(signature_alter('E', {-2}), -1);
}

}  // namespace
}  // namespace neume
