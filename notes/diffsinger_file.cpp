#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/failures.h"
#include "notes/delimited.h"
#include "notes/diffsinger_row.h"
#include "notes/formats.h"
#include "notes/original.h"
#include "notes/pitch_names.h"
#include "notes/segments.h"
#include "notes/text.h"

namespace neume {
namespace {

/// A reader that has just read the header, if there is one among the first rows.
std::optional<RowReader> after_diffsinger_header(std::string_view text, Row& header) {
  for (const char separator : {',', ';', '\t', '|'}) {
    RowReader reader(text, separator);
    for (int i = 0; i < 10 && reader.next(header); ++i) {
      const DiffSingerRow row{header.fields};
      if (row.column("name") && (row.column("ph_dur") || row.column("note_dur"))) return reader;
    }
  }
  return std::nullopt;
}

Note note_over(const RowSpan& span) {
  return {static_cast<double>(span.start_us) / 1e6, static_cast<double>(span.end_us) / 1e6};
}

std::vector<Note> segments_in(const DiffSingerRow& row) {
  const std::vector<RowSpan> pieces = row.pieces();
  if (pieces.empty()) fail("has no ph_num, which groups phonemes into words, and no note_dur");
  const bool has_words = !row.field("ph_num").empty() && !row.field("ph_seq").empty();
  std::vector<Note> segments;
  for (const RowSpan& piece : pieces) {
    if (piece.rest || piece.end_us == piece.start_us) continue;
    Note& segment = segments.emplace_back(note_over(piece));
    segment.lyric = piece.text;
    segment.slur = has_words && piece.text.empty();
  }
  return segments;
}

/// A word's phonemes are the lyric of the first note whose middle lies in it.
std::vector<Note> notes_in(const DiffSingerRow& row) {
  if (row.field("note_seq").empty() && !row.field("ph_dur").empty())
    fail("has no note_seq; transcribe --segments fills it in");
  const std::vector<RowSpan> words = row.words();
  auto last_word = words.end();
  std::vector<Note> notes;
  for (const RowSpan& span : row.notes()) {
    if (span.rest || span.end_us == span.start_us) continue;
    Note& note = notes.emplace_back(note_over(span));
    note.pitch_midi = parse_pitch_name(span.text).value_or(-1);
    if (note.pitch_midi < 0 || note.pitch_midi > 127)
      fail("note_seq holds {}; use rest, or names such as C#4 or A3+20", in_quotes(span.text));
    const auto word = std::ranges::upper_bound(words, (span.start_us + span.end_us) / 2, {}, &RowSpan::end_us);
    note.slur = word != words.end() && word == last_word;
    if (word != words.end() && word != last_word) note.lyric = word->text;
    last_word = word;
  }
  return notes;
}

/// Notes and rests from 0 to the end of the row or of the last note. Rests are cut where the row's pieces end.
std::vector<RowSpan> row_spans(const Song& song, const DiffSingerRow& row) {
  const std::vector<RowSpan> pieces = row.pieces();
  std::vector<RowSpan> spans;
  std::int64_t now = 0;
  const auto rest_until = [&](std::int64_t end) {
    while (now < end) {
      const auto piece = std::ranges::upper_bound(pieces, now, {}, &RowSpan::end_us);
      spans.push_back({now, piece == pieces.end() ? end : std::min(end, piece->end_us), "rest", true});
      now = spans.back().end_us;
    }
  };
  for (const Note& note : song.notes) {
    if (note.offset_s > 1e6)
      fail("song {}: a note at {} s is too late for DiffSinger", in_quotes(song.id), note.offset_s);
    const std::int64_t start = std::llround(note.onset_s * 1e6);
    if (start < now) {
      if (start == spans.back().start_us)
        fail("song {}: two notes start at {} s, and DiffSinger holds one voice", in_quotes(song.id), note.onset_s);
      spans.back().end_us = start;
    }
    rest_until(start);
    now = std::max<std::int64_t>(std::llround(note.offset_s * 1e6), start + 1);
    spans.push_back({start, now, pitch_name(note.pitch_midi)});
  }
  if (!pieces.empty()) rest_until(pieces.back().end_us);
  return spans;
}

/// The columns that hold one value for each note, made anew.
std::map<std::string, std::string> note_columns(const Song& song, const DiffSingerRow& row) {
  const std::vector<RowSpan> words = row.words(), old_notes = row.notes();
  const auto carried = [&](const std::vector<std::string>& values, const RowSpan& span, const char* otherwise) {
    const auto old = std::ranges::lower_bound(old_notes, span.start_us - 1000, {}, &RowSpan::start_us);
    const bool same =
        old != old_notes.end() && old->start_us <= span.start_us + 1000 && values.size() == old_notes.size();
    return same ? values[old - old_notes.begin()] : otherwise;
  };
  const std::vector<std::string> old_glides = row.list("note_glide"), old_slurs = row.list("note_slur");
  std::vector<std::string> names, lengths, slurs, glides;
  for (const RowSpan& span : row_spans(song, row)) {
    names.push_back(span.text);
    lengths.push_back(format_number(static_cast<double>(span.end_us - span.start_us) / 1e6, 6));
    const bool starts_word = std::ranges::binary_search(words, span.start_us, {}, &RowSpan::start_us);
    slurs.push_back(starts_word ? "0" : words.empty() ? carried(old_slurs, span, "1") : "1");
    glides.push_back(carried(old_glides, span, "none"));
  }
  const auto joined = [](const std::vector<std::string>& values) { return fmt::format("{}", fmt::join(values, " ")); };
  return {{"name", song.id},
          {"note_seq", joined(names)},
          {"note_dur", joined(lengths)},
          {"note_slur", joined(slurs)},
          {"note_glide", joined(glides)}};
}

std::string csv_line(std::span<const std::string> fields) {
  std::string line;
  for (const std::string& field : fields) {
    const bool plain = field.find_first_of(",\"\r\n") == std::string::npos && trimmed(field) == field;
    line += (&field == fields.data() ? "" : ",") + (plain ? field : in_csv_quotes(field));
  }
  return line + '\n';
}

DiffSingerRow row_of(const Song& song) {
  const Original* original = original_in(song, NoteFormat::kDiffSinger);
  return original != nullptr ? DiffSingerRow{original->header, original->fields} : DiffSingerRow{};
}

}  // namespace

bool is_diffsinger(std::string_view text) {
  Row header;
  return after_diffsinger_header(text, header).has_value();
}

bool has_diffsinger_notes(const Song& song) { return !row_of(song).field("note_seq").empty(); }

std::vector<Song> parse_diffsinger(std::string_view text, Reading reading) {
  Row header;
  RowReader reader = after_diffsinger_header(text, header).value();
  std::vector<Song> songs;
  std::set<std::string> ids;
  for (Row line; reader.next(line);) {
    at_line(line.line, [&] {
      const DiffSingerRow row{header.fields, line.fields};
      const bool lone = line.text.find_first_of(",;\t|") == std::string_view::npos;
      if (lone || line.fields.size() > header.fields.size())
        fail("has {} fields, and the header {}", line.fields.size(), header.fields.size());
      Song song{std::string(row.field("name"))};
      if (song.id.empty()) fail("the name is missing");
      if (!ids.insert(song.id).second) fail("{} is given twice", in_quotes(song.id));
      song.notes = reading == Reading::kNotes ? notes_in(row) : segments_in(row);
      song.original =
          std::make_shared<Original>(Original{NoteFormat::kDiffSinger, song.notes, "", header.fields, line.fields});
      songs.push_back(std::move(song));
    });
  }
  return songs;
}

std::string format_diffsinger(std::span<const Song> songs) {
  std::vector<std::string> header;
  const auto place_of = [&](std::span<const std::string> names, std::size_t i) -> std::size_t {
    if (i < header.size() && header[i] == names[i]) return i;
    const auto known = DiffSingerRow{header}.column(lower_case(names[i]));
    if (known && std::ranges::count(names, names[i]) == 1) return *known;
    header.push_back(names[i]);
    return header.size() - 1;
  };
  std::vector<std::vector<std::string>> rows;
  for (const Song& song : songs) {
    const DiffSingerRow row = row_of(song);
    std::vector<std::string>& fields = rows.emplace_back();
    for (std::size_t i = 0; i < row.header.size(); ++i) {
      const std::size_t place = place_of(row.header, i);
      fields.resize(header.size());
      if (i < row.fields.size()) fields[place] = row.fields[i];
    }
  }
  for (const char* name : {"name", "note_seq", "note_dur"}) {
    if (!DiffSingerRow{header}.column(name)) header.emplace_back(name);
  }

  std::string text = csv_line(header);
  for (std::size_t i = 0; i < songs.size(); ++i) {
    const Song& song = songs[i];
    const Original* original = original_in(song, NoteFormat::kDiffSinger);
    rows[i].resize(header.size());
    if (original == nullptr || !(original->untouched || (!song.notes.empty() && song.notes == original->notes))) {
      for (const auto& [name, value] : note_columns(song, row_of(song))) {
        if (const auto place = DiffSingerRow{header}.column(name)) rows[i][*place] = value;
      }
    }
    text += csv_line(rows[i]);
  }
  return text;
}

}  // namespace neume
