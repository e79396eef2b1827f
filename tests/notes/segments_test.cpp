#include "notes/segments.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/files.h"
#include "base/grid.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

/// Three seconds, in which C4 slurs to D4, and E4 follows a rest.
class Segments : public testing::Test {
 protected:
  Segments() {
    for (int frame = 0; frame * kFrameS < 3; ++frame) {
      PitchPoint& point = curve_.emplace_back(PitchPoint{frame * kFrameS, 0, 1});
      for (const Note& note : sung_) {
        if (point.time_s >= note.onset_s && point.time_s < note.offset_s) point.pitch_midi = note.pitch_midi;
      }
    }
  }

  std::vector<Song> read(std::string_view text) const {
    write_file(folder_ / "a.txt", text);
    return read_segments(folder_ / "a.txt");
  }
  std::string filled(std::string_view text, NoteFormat format, const FillOptions& options = {}) const {
    std::vector<Song> songs = read(text);
    for (Song& song : songs) song.notes = fill_segments(song.notes, sung_, curve_, options);
    return format_songs(songs, format);
  }
  Song song_in(std::string_view text, const NoteReadOptions& options = {}) const {
    write_file(folder_ / "a.txt", text);
    return read_songs(folder_ / "a.txt", options).at(0);
  }

 private:
  std::vector<Note> sung_{{0.52, 1.1, 60.1}, {1.1, 1.5, 61.9}, {2, 2.5, 64}};
  std::vector<PitchPoint> curve_;
  TemporaryFolder folder_;
};

TEST_F(Segments, KeepTheirBoundariesHoweverTheyAreSaved) {
  for (const std::string_view text : {
           "0.487654\t1.523456\t歌🎤\n\\\t100\t200\n1.6\t1.9\tx\n1.95\t2.5\tend\n",
           "0\t0.487654\tSP\r\n0.487654\t1.523456\tA2 歌🎤\r\n1.95\t2.5\tend\r\n",
           "My song\nText;Start;End\n歌🎤;0,487654;1,523456\n;;\nend;1,95;2,5\n",
           "0.487654 1.523456 50 歌🎤\n1.95 2.5 50 end\n",
       }) {
    EXPECT_EQ(filled(text, NoteFormat::kAudacity),
              "0.487654\t1.100000\tC4 歌🎤\n1.100000\t1.523456\tD4 ~\n1.950000\t2.500000\tE4 end\n")
        << text;
  }
  EXPECT_EQ(filled("0.5,1.5\n", NoteFormat::kTsv, {.split_slurs = false, .whole_semitones = false}),
            "0.500000\t1.500000\t60.1\n");
  EXPECT_EQ(read("0\t1\te4\n").at(0).notes.at(0).lyric, "e4");
  EXPECT_THAT([&] { read("n/a\t1\tla\n1\t2\tla\n"); }, fails_with("line 1: the onset"));
  EXPECT_THAT([&] { filled("500\t1500\tla\n", NoteFormat::kTsv); }, fails_with("a segment starts at 500 s"));
}

TEST_F(Segments, ANeighbourThatReachesInIsNoSlur) {
  EXPECT_EQ(filled("0.5\t0.98\n0.98\t1.5\n", NoteFormat::kTsv), "0.500000\t0.980000\t60\n0.980000\t1.500000\t62\n");
}

TEST_F(Segments, AChartChangesOnlyInItsPitches) {
  const std::string head = "#TITLE:Caf\xE9\r\n#bpm: 150,0\r\n#GAP:500\r\n#X-OWN:a:b\r\n";
  EXPECT_EQ(filled(head + "* 0 10 0 Hi \r\n: 11 3 7 hm\r\n- 14\r\nR 14  1 9 yo\r\n: 15 5 0  you\r\nE\r\nkept",
                   NoteFormat::kUltraStar),
            head + "* 0 6 0 Hi\r\n* 6 4 2 ~ \r\nF 11 3 7 hm\r\n- 14\r\nR 14  1 9 yo\r\n: 15 5 4  you\r\nE\r\nkept");
}

TEST_F(Segments, ChartsGiveTimesWordsAndVoices) {
  const auto labels = [&](std::string_view text, const NoteReadOptions& options = {}) {
    return format_songs(std::vector{song_in(text, options)}, NoteFormat::kAudacity);
  };
  const std::string expected =
      "1.000000\t1.500000\tC4 hel-\n1.500000\t2.000000\tD4 ~\n2.000000\t2.500000\tA#3 lo\n3.000000\t3.500000\tC4 you\n";
  const std::string start = ": 0 1 0 hel\n: 1 1 2 ~\n: 2 1 -2 lo \n";
  EXPECT_EQ(labels("#BPM:30\n#GAP:1000\n" + start + ": 4 1 0 you\nE"), expected);
  EXPECT_EQ(labels("#VERSION:2.0.0\n#BPM:120\n#GAP:1000\n" + start + "-\n: 4 1 0 you"), expected);
  EXPECT_EQ(labels("#BPM:30\n#GAP:1000\n#RELATIVE:YES\n" + start + "- 3 4\n: 0 1 0 you"), expected);
  EXPECT_EQ(labels("#BPM:30\n#GAP:1000\n#P2:Ann\nP1\n: 0 9 0 o\nP2\n" + start + ": 4 1 0 you", {.track = "ann"}),
            expected);
  EXPECT_THAT([&] { labels("#BPM:30\n: 0 x 0 a"); }, fails_with("line 2: the length, 'x'"));
  EXPECT_THAT([&] { labels("#TITLE:a\n: 0 1 0 a"); }, fails_with("#BPM"));
  EXPECT_THAT([&] { labels("#BPM:30\n: 0 1 0 Caf\xE9"); }, fails_with("not UTF-8"));
}

TEST_F(Segments, DiffSingerRowsKeepTheirFields) {
  const std::string header = "name,ph_seq,ph_dur,ph_num,my note",
                    row = "歌,SP l a AP e,0.40 0.1 1.0 0.5 0.5,2 1 1 1,\"a,\"\"b\"";
  EXPECT_EQ(filled(header + "\r\n" + row + "\r\n", NoteFormat::kDiffSinger),
            header + ",note_seq,note_dur\n" + row + ",rest C4 D4 rest E4,0.5 0.6 0.4 0.5 0.5\n");
  const std::string columns = "name,ph_seq,ph_dur,ph_num,note_seq,note_dur,note_slur,note_glide\n";
  EXPECT_EQ(filled(columns + "a,SP a,0.5 1,1 1,rest A2,0.5 1,0 0,none up\n", NoteFormat::kDiffSinger),
            columns + "a,SP a,0.5 1,1 1,rest C4 D4,0.5 0.6 0.4,0 0 1,none up none\n");
  EXPECT_EQ(filled("name,note_dur\na,0.5 0.55 0.45\n", NoteFormat::kDiffSinger),
            "name,note_dur,note_seq\na,0.5 0.55 0.45,rest C4 D4\n");
  EXPECT_THAT([&] { read("name,ph_seq,ph_dur\na,a,1\n"); }, fails_with("line 2: has no ph_num"));
  EXPECT_THAT([&] { read("name,ph_seq,ph_dur,ph_num\na,a,1,2\n"); }, fails_with("ph_num adds up to 2"));
}

TEST_F(Segments, DiffSingerNotesHaveCentsAndSlurs) {
  const std::string text =
      "name,ph_seq,ph_dur,ph_num,note_seq,note_dur\nx,SP a,0.50 1,1 1,rest Db4+25 C-1,0.50 0.5 0.5\n";
  const Song song = song_in(text);
  EXPECT_EQ(song.notes, (std::vector<Note>{{0.5, 1, 61.25, 1, {}, "a"}, {1, 1.5, 0, 1, {}, "", true}}));
  EXPECT_EQ(format_songs({&song, 1}, NoteFormat::kDiffSinger), text);
}

}  // namespace
}  // namespace neume
