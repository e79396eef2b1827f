#include "notes/note_files.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <locale>
#include <ostream>

#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {

void PrintTo(const Note& note, std::ostream* out) {
  *out << fmt::format("({}, {}, {}, {})", note.onset_s, note.offset_s, note.pitch_midi, note.confidence);
}

namespace {

using Notes = std::vector<Note>;
using Songs = std::vector<Song>;

class NoteFiles : public testing::Test {
 protected:
  Songs songs(const std::string& name, std::string_view bytes, const NoteReadOptions& options = {}) const {
    write_file(folder_ / name, bytes);
    return read_songs(folder_ / name, options);
  }
  Notes notes(const std::string& name, std::string_view bytes, const NoteReadOptions& options = {}) const {
    write_file(folder_ / name, bytes);
    return read_notes(folder_ / name, options);
  }
  Songs round_trip(const Songs& written, NoteFormat format) const {
    return songs("song" + extension_of(format), format_songs(written, format));
  }
  /// The message that reading gives, or nothing.
  std::string error(const std::string& name, std::string_view bytes, const NoteReadOptions& options = {}) const {
    try {
      notes(name, bytes, options);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

 private:
  TemporaryFolder folder_;
};

const Notes kTune = {{0.5, 1, 60}, {1, 1.75, 62.5}};
constexpr double kTickS = 1.0 / 1920;
/// Those that hold any notes, with their times as they are.
constexpr std::array kExactFormats{NoteFormat::kMidi, NoteFormat::kJson, NoteFormat::kCsv, NoteFormat::kTsv,
                                   NoteFormat::kAudacity};

TEST_F(NoteFiles, FormatFollowsTheExtension) {
  EXPECT_EQ(note_format_of("歌 #1.final.v2.MID"), NoteFormat::kMidi);
  EXPECT_EQ(note_format_of("a.midi"), NoteFormat::kMidi);
  EXPECT_EQ(note_format_of("a.txt"), NoteFormat::kTsv);
  EXPECT_EQ(note_format_of("a.csv/b"), std::nullopt);
  EXPECT_EQ(note_format_of("a.wav"), std::nullopt);
}

TEST_F(NoteFiles, TextIsTheSameInALocaleWithDecimalCommas) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const Songs one = {{"a", {{0.5, 1, 60, 0.25}, {1, 1.75, 62.5}}}};
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  EXPECT_EQ(format_songs(one, NoteFormat::kTsv), "0.500000\t1.000000\t60\n1.000000\t1.750000\t62.5\n");
  EXPECT_EQ(format_songs(one, NoteFormat::kCsv),
            "onset,offset,pitch,confidence\n0.500000,1.000000,60,0.25\n1.000000,1.750000,62.5,1\n");
  EXPECT_EQ(format_songs(one, NoteFormat::kJson),
            "{\n  \"a\": [\n    [0.500000, 1.000000, 60],\n    [1.000000, 1.750000, 62.5]\n  ]\n}\n");
  std::vector<std::string> texts;
  texts.reserve(kNoteFormats.size());
  for (const auto& [name, format] : kNoteFormats) texts.push_back(format_songs(one, format, {.tempo_bpm = 97.5}));
  std::locale::global(before);
  for (std::size_t i = 0; i < texts.size(); ++i)
    EXPECT_EQ(texts[i], format_songs(one, kNoteFormats[i].second, {.tempo_bpm = 97.5}));
}

TEST_F(NoteFiles, OverlappingNotesRoundTrip) {
  // Times on a grid that every format holds exactly, and few pitches, so that notes touch, nest and overlap.
  EXPECT_TRUE(rc::check([&] {
    Notes written(*rc::gen::inRange(0, 15));
    for (Note& note : written) {
      note.onset_s = *rc::gen::inRange(0, 40) / 8.0;
      note.offset_s = note.onset_s + *rc::gen::inRange(1, 12) / 8.0;
      note.pitch_midi = *rc::gen::inRange(60, 63);
    }
    for (const NoteFormat format : kExactFormats) {
      Notes read = round_trip({{"song", written}}, format).at(0).notes;
      for (Note& note : read) {
        note.onset_s = std::round(note.onset_s * 1e9) / 1e9;
        note.offset_s = std::round(note.offset_s * 1e9) / 1e9;
      }
      RC_ASSERT(std::ranges::is_permutation(read, written));
      RC_ASSERT(std::ranges::is_sorted(read, {}, &Note::onset_s));
    }
  }));
}

TEST_F(NoteFiles, AMelodyAndItsLyricsPassThroughEveryFormat) {
  const Notes written{{0.5, 1, 60, 1, {}, "hel-"}, {1, 1.25, 62, 1, {}, "", true}, {1.25, 2.75, 61, 1, {}, "lo"},
                      {3, 3.5, 70, 1, {}, "歌"},   {3.5, 4, 70, 1, {}, "🎤"},      {4, 4.5, 58, 1, {}, "=1+1"},
                      {5, 6, 57, 1, {}, "<x>&,\""}};
  for (const auto& [name, format] : kNoteFormats) {
    const Song song{.id = "a/b", .notes = written, .tempo_bpm = 120};
    const Notes read = round_trip({song}, format).at(0).notes;
    ASSERT_EQ(read.size(), written.size()) << name;
    for (std::size_t i = 0; i < read.size(); ++i) {
      EXPECT_NEAR(read[i].onset_s, written[i].onset_s, 1e-6) << name;
      EXPECT_NEAR(read[i].offset_s, written[i].offset_s, 1e-6) << name;
      EXPECT_EQ(read[i].pitch_midi, written[i].pitch_midi) << name;
      if (format == NoteFormat::kJson || format == NoteFormat::kTsv || format == NoteFormat::kDiffSinger) continue;
      EXPECT_EQ(read[i].lyric, written[i].lyric) << name;
      EXPECT_EQ(read[i].slur, written[i].slur) << name;
    }
    EXPECT_EQ(round_trip({{"empty", {}}}, format).at(0).notes, Notes{}) << name;
  }
}

TEST_F(NoteFiles, CleanUpComesBeforeTransposing) {
  const Song song{"a", {{0, 0.05, 60, 1, {}, "la"}, {0.05, 1, 62, 1, {}, "", true}, {1, 2, 80}, {2, 3, 40}}};
  EXPECT_EQ(arrange(song, {.min_duration_s = 0.1, .min_pitch = 48, .max_pitch = 62, .transpose = 12}).notes,
            (Notes{{0.05, 1, 74, 1, {}, "la"}}));
  EXPECT_THAT([&] { arrange(song, {.transpose = 48}); }, fails_with("MIDI pitch 128"));
}

TEST_F(NoteFiles, MusicXmlIsReadWithItsPickupVoicesAndTempos) {
  const auto note = [](char step, int duration, std::string_view more = "") {
    return fmt::format("<note>{}<pitch><step>{}</step><octave>4</octave></pitch><duration>{}</duration></note>", more,
                       step, duration);
  };
  const Song song =
      songs("a.xml",
            "<score-partwise><part><measure><attributes><divisions>2</divisions><time><beats>2</beats>"
            "<beat-type>4</beat-type></time><transpose><chromatic>-12</chromatic></transpose></attributes><sound "
            "tempo='60'/>" +
                note('C', 2, "<tie type='start'/>") + "</measure><measure>" + note('C', 2) + note('B', 0, "<grace/>") +
                "<sound tempo='30'/>" + note('D', 2) + note('F', 2, "<chord/>") +
                "<backup><duration>4</duration></backup>" + note('G', 1) + "</measure></part></score-partwise>")
          .at(0);
  EXPECT_EQ(format_songs({&song, 1}, NoteFormat::kTsv),
            "0.000000\t2.000000\t48\n1.000000\t1.500000\t55\n2.000000\t4.000000\t50\n2.000000\t4.000000\t53\n");
  EXPECT_EQ(song.downbeat_s, 1);
  EXPECT_THAT(error("a.xml", "<score-partwise><part>"), testing::HasSubstr("a.xml: is not valid XML"));
}

TEST_F(NoteFiles, AnyIdRoundTrips) {
  EXPECT_TRUE(rc::check([&] {
    const auto id =
        *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1 ,;\"'=#\t\n\\"))));
    const Songs written = {{id, kTune}, {"歌🎤", {}}, {"z", {{3, 4, 50}}}};
    RC_ASSERT(round_trip(written, NoteFormat::kCsv) == written);
    RC_ASSERT(round_trip(written, NoteFormat::kJson) == written);
  }));
}

TEST_F(NoteFiles, IdsStayTextInASpreadsheet) {
  EXPECT_EQ(format_songs(Songs{{"=1+1", {{0, 1, 60}}}, {"a,\"b", {}}}, NoteFormat::kCsv),
            "onset,offset,pitch,confidence,song\n0.000000,1.000000,60,1,\"'=1+1\"\n,,,,\"a,\"\"b\"\n");
}

TEST_F(NoteFiles, NotesShorterThanATickSurvive) {
  const Notes written = {{1, 1 + 1e-8, 60}, {1 + 1e-8, 2, 60}, {2, 3, 60}};
  for (const NoteFormat format : kExactFormats) {
    const std::string_view name = name_of(kNoteFormats, format);
    const Notes read = round_trip({{"song", written}}, format).at(0).notes;
    ASSERT_EQ(read.size(), written.size()) << name;
    for (std::size_t i = 0; i < read.size(); ++i) {
      EXPECT_NEAR(read[i].onset_s, written[i].onset_s, kTickS / 2) << name;
      EXPECT_NEAR(read[i].offset_s, written[i].offset_s, kTickS) << name;
    }
  }
}

TEST_F(NoteFiles, WritersRefuseWhatTheyCannotHold) {
  const auto writing = [](const Songs& songs, NoteFormat format) { return [=] { format_songs(songs, format); }; };
  EXPECT_THAT(writing({{"a", {}}, {"b", {}}}, NoteFormat::kMidi), fails_with("holds one song, not 2"));
  EXPECT_THAT(writing({{"a", {}}, {"a", {}}}, NoteFormat::kJson), fails_with("two songs have the id 'a'"));
  EXPECT_THAT(writing({{"a", {}}, {"a", {}}}, NoteFormat::kCsv), fails_with("two songs have the id 'a'"));
  EXPECT_THAT(writing({{"a", {{0, NAN, 60}}}}, NoteFormat::kTsv), fails_with("cannot write a note"));
  EXPECT_THAT(writing({{"a", {{0, 1e9, 60}}}}, NoteFormat::kMidi), fails_with("38 hours"));
  EXPECT_THAT(writing({{"a", Notes(16, {0, 1, 60})}}, NoteFormat::kMidi), fails_with("overlap"));
}

TEST_F(NoteFiles, TablesAreReadAsPeopleSaveThem) {
  for (const std::string_view text : {
           "0.5\t1\t60\n1\t1.75\t62.5",
           "1,1.75,62.5\r\n\r\n0.5,1,60\r\n,,\r\n",
           "0.5, 1, 60\r1, 1.75, 62.5\r",
           "0,5;1;60\n1;1,75;62,5\n",
           "\"0,5\",1,60\n1,\"1,75\",\"62,5\"\n",
           "  0,5   1\t60\n  1   1,75\t62,5\n",
           "0.5\t\t1\t\t60\n1\t\t1.75\t\t62.5\n",
           "0.5 1 60 80\n1 1.75 62.5 90\n",
           "Onset Time\tOffset Time\tMidi Pitch\n0.5\t1\t60\n#Verse\n#0\t1\t60\n1\t1.75\t62.5\n",
           "5e-1|+1|60.0\n1|1.75|6.25E1\n",
           "Take 2 of my song\n\n0.5 1 60\n# a breath\n1 1.75 62.5\n",
           "Onset and pitch labels\n0.5\t1\t60\tla\n1\t1.75\t62.5\t\"la\n",
           "\xEF\xBB\xBFOnsetTime\tOffsetTime\tMidiPitch\n0.5\t1\t60\n1\t1.75\t62.5\n",
           "2024 session;;\nPITCH;Start (s);Remark;End (s)\n60;0,5;\"a;\nb\";1\n62,5;1;;1,75\n",
           "onset (s) duration (s) pitch\n0.5 0.5 60\n1 0.75 62.5\n",
           "# onset,offset,note,velocity\n0.5\t1\t60\t80\n1\t1.75\t62.5\t90\n",
           ",note,onset,offset,pitch\n0,C4,0.5,1,60\n1,D4,1,1.75,62.5\n",
           "start_time_s,end_time_s,pitch_midi,velocity,pitch_bend\n0.5,1,60,80,1,1,0\n1,1.75,62.5,80,0\n",
       }) {
    ASSERT_EQ(error("a.txt", text), "") << text;
    EXPECT_EQ(notes("a.txt", text), kTune) << text;
  }
  EXPECT_EQ(notes("a.csv", "onset,offset,Pitch (Hz),confidence\n0,1,220,0.5\n"), (Notes{{0, 1, 57, 0.5}}));
  EXPECT_EQ(notes("a.csv", "7,2,880,0.5\n", {.columns = "_,onset,hz,duration"}), (Notes{{2, 2.5, 81}}));
  EXPECT_EQ(songs("a.b.tsv", "\n"), (Songs{{"a.b", {}}}));
}

TEST_F(NoteFiles, BadTablesNameTheLineAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"0\t1\t60\n\n2\t2\t60\n", "a.txt: line 3: the note at 2 s has zero length"},
           {"0,1,60\n2,0.5,60\n", "line 2: the offset, 0.5, is before the onset, 2; if it is a duration"},
           {"0,1,220\n", "if it is in Hz, name the columns, as in --columns onset,offset,hz"},
           {"0,220,0.5\n", "line 1: the pitch, 0.5, is too low to hear"},
           {"1\t20.5\t21.5\t60\n2\t22\t23\t62\n", "line 1: the first of 4 values is always a whole number"},
           {"onset,offset,pitch\n0,5,1,5,60\n", "line 2: has 5 values, not 3"},
           {"onset_ms,offset_ms,pitch\n500,1000,60\n", "line 1: the header has no onset in seconds"},
           {"onset,pitch,offset,pitch\n0,60,1,62\n", "line 1: the header names 'pitch' twice"},
           {"#DIV/0!,1,60\n1,2,60\n", "line 1: the onset, '#DIV/0!', is not a number"},
           {"O.5,1,60\n1,2,60\n", "line 1: the onset, 'O.5', is not a number"},
           {"0,1,60\n1,nan,60\n", "line 2: the offset, 'nan', is not a number"},
           {"on\toff\tpitch\n1\t\t60\n", "line 2: the offset is missing"},
           {"0 1 60\n1 2", "line 2: the pitch is missing"},
           {"-1 1 60\n", "line 1: the onset, -1, is negative"},
           {"Dear reader,\nhello.\n", "is not a note file"},
           {std::string("0\0", 2), "save text as UTF-8"},
       }) {
    EXPECT_THAT(error("a.txt", text), testing::HasSubstr(message)) << text;
  }
  EXPECT_THAT(error("a.txt", "", {.columns = "onset,ofset,pitch"}), testing::StartsWith("--columns names 'ofset'"));
}

TEST_F(NoteFiles, JsonHoldsSongsOrOneListOfNotes) {
  EXPECT_EQ(songs("a.json", "\xEF\xBB\xBF{\"9\": [[1, 1.75, 62.5], [0.5, 1, 60]],\r\n\"10\": []}"),
            (Songs{{"9", kTune}, {"10", {}}}));
  EXPECT_EQ(songs("a", "[[0.5, 0.5, 60], [1, 0.75, 62.5]]", {.columns = "onset,duration,pitch"}),
            (Songs{{"a", kTune}}));
}

TEST_F(NoteFiles, BadJsonNamesTheSongAndTheNote) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"x": [[0, 1, 60], [2, 2, 60]]})", "a.json: song 'x', note 2: the note at 2 s has zero length"},
           {R"({"x": [[0, 1]]})", "song 'x', note 1: the pitch is missing"},
           {R"({"x": [[0, 1, null]]})", "song 'x', note 1: found null"},
           {R"({"x": [{"onset": 0}]})", "song 'x', note 1: found an object"},
           {R"({"x": 1})", "song 'x': found a number"},
           {R"({"x": [], "x": []})", "song 'x' is given twice"},
           {R"({"x": [], "y": []})", "holds 2 songs"},
           {"{\n\"x\": [[0, 1, 60]", "line 2"},
           {std::string(100'000, '['), "found a list"},
       }) {
    EXPECT_THAT(error("a.json", text), testing::HasSubstr(message));
  }
}

TEST_F(NoteFiles, MidiThatIsCutShortOrClaimsTooMuchIsRefused) {
  std::string bytes = format_songs(Songs{{"a", kTune}}, NoteFormat::kMidi);
  for (std::size_t size = 4; size < bytes.size(); ++size) {
    EXPECT_THAT(error("a.mid", bytes.substr(0, size)), testing::HasSubstr(fmt::format("cut short at byte {}", size)));
  }
  EXPECT_THAT(error("a.mid", bytes.replace(18, 4, "\xFF\xFF\xFF\xFF")), testing::HasSubstr("cut short"));
  EXPECT_THAT(error("a.mid", "0\t1\t60\n"), testing::HasSubstr("a.mid: is not a MIDI file"));
}

}  // namespace
}  // namespace neume
