#include <algorithm>
#include <map>

#include "base/failures.h"
#include "notes/columns.h"
#include "notes/delimited.h"
#include "notes/formats.h"
#include "notes/lyrics.h"
#include "notes/pitch_names.h"
#include "notes/table_layout.h"
#include "notes/text.h"

namespace neume {
namespace {

/// A spreadsheet would run text that starts with one of these. An apostrophe before it keeps it text.
bool needs_apostrophe(std::string_view text) { return text.find_first_of("=+-@\t\r'") == 0; }

std::string csv_text(std::string_view text) {
  return in_csv_quotes((needs_apostrophe(text) ? "'" : "") + std::string(text));
}

std::string_view plain_text(std::string_view field) {
  return field.starts_with('\'') && needs_apostrophe(field.substr(1)) ? field.substr(1) : field;
}

/// Between commas, "0,5,1,5,60" may be three numbers or five.
void check_commas(const Row& row, const Columns& columns) {
  if (row.fields.size() <= columns.size() || row.text.contains('.')) return;
  if (!parse_number(row.fields[columns.size()])) return;
  fail("has {} values, not {}; put numbers with decimal commas in quotes, or {}", row.fields.size(), columns.size(),
       columns.advice("onset,offset,pitch,_"));
}

/// A pitch's name, and the lyric after it, as in an Audacity label.
std::pair<std::optional<double>, std::string_view> split_label(std::string_view label) {
  const std::string_view name = label.substr(0, label.find(' '));
  const auto pitch = parse_pitch_name(name);
  return {pitch, pitch ? trimmed(label.substr(name.size())) : label};
}

std::string_view lyric_in(const Row& row, const Columns& columns, Reading reading) {
  if (const auto place = columns.position(Columns::kLyric))
    return *place < row.fields.size() ? plain_text(row.fields[*place]) : "";
  const std::size_t first = columns.position(Columns::kPitch).value_or(row.fields.size());
  const std::size_t count = columns.assumed() && reading == Reading::kSegments ? 2 : 1;
  for (const std::string& field : row.fields | std::views::drop(first) | std::views::take(count)) {
    if (parse_number(field)) continue;
    const bool is_pinyin = reading == Reading::kSegments && field.find_first_of("abcdefg") == 0;  // As "e4" is.
    return is_pinyin ? field : split_label(field).second;
  }
  return "";
}

Note parse_note(const Row& row, const Columns& columns, Reading reading) {
  Note note = columns.note(row.fields.size(), [&](std::size_t position, std::string_view name) {
    const std::string& field = row.fields[position];
    auto number = parse_number(field);
    const bool is_pitch = position == columns.position(Columns::kPitch);
    if (!number && is_pitch) number = split_label(field).first;
    if (!number && !field.empty()) {
      fail("the {}, {}, is not a number{}", name, in_quotes(field), is_pitch ? " or a name such as C#4" : "");
    }
    return number;
  });
  set_lyric_text(note, lyric_in(row, columns, reading));
  return note;
}

}  // namespace

std::vector<Song> parse_table(std::string_view text, const std::string& id, const NoteReadOptions& options,
                              Reading reading) {
  const bool pitched = reading == Reading::kNotes;
  const TableLayout layout = find_layout(text, pitched ? 3 : 2);
  const Columns columns = at_line(layout.preamble_line, [&] { return Columns(options, layout.header, pitched); });
  const auto song_column = columns.position(Columns::kSong);

  std::vector<Song> songs;
  std::map<std::string, std::size_t> places;
  const auto notes_of = [&](std::string_view song) -> std::vector<Note>& {
    const auto [place, is_new] = places.emplace(song, songs.size());
    if (is_new) songs.push_back({place->first, {}});
    return songs[place->second].notes;
  };

  std::size_t first_line = 0, widest = 0;
  bool has_title = false;
  RowReader reader(text, layout.separator);
  for (Row row; reader.next(row);) {
    const bool starts_with_id = song_column == 0 && row.fields.size() > 1;
    if (is_comment(row) && !starts_with_id) continue;
    if (columns.assumed() && row.fields[0] == "\\") continue;  // Audacity's range of frequencies.
    if (row.line <= layout.preamble_line) {
      has_title = layout.header.empty();
      continue;
    }
    if (first_line == 0) first_line = row.line;
    at_line(row.line, [&] {
      if (song_column && (*song_column >= row.fields.size() || row.fields[*song_column].empty())) {
        fail("the song is missing");
      }
      auto& notes = notes_of(song_column ? plain_text(row.fields[*song_column]) : id);
      // An id alone is a song with no notes.
      if (song_column && std::ranges::count(row.fields, "") + 1 == std::ssize(row.fields)) return;
      if (columns.assumed()) std::erase(row.fields, "");  // Blank columns, or tabs that line the numbers up.
      if (layout.separator == ',') check_commas(row, columns);
      if (row.fields.size() > columns.size() && parse_number(row.fields[columns.size()])) widest = row.fields.size();
      notes.push_back(parse_note(row, columns, reading));
    });
  }
  if (songs.empty() && has_title) fail("is not a note file: no line holds an onset, an offset and a pitch");
  if (songs.empty() && !song_column) return {{id, {}}};
  for (const Song& song : songs) at_line(first_line, [&] { columns.check_plausible(song.notes, widest); });
  return songs;
}

std::string format_csv(std::span<const Song> songs) {
  const bool with_ids = songs.size() != 1;
  const bool with_lyrics = std::ranges::any_of(songs, [](const Song& song) {
    return std::ranges::any_of(song.notes, [](const Note& note) { return !lyric_text(note).empty(); });
  });
  std::string text =
      fmt::format("onset,offset,pitch,confidence{}{}\n", with_lyrics ? ",lyric" : "", with_ids ? ",song" : "");
  for (const Song& song : songs) {
    const std::string ending = with_ids ? ',' + csv_text(song.id) + '\n' : "\n";
    if (with_ids && song.notes.empty()) text += (with_lyrics ? ",,,," : ",,,") + ending;
    for (const Note& note : song.notes) {
      text += format_note(note, ",") + ',' + format_number(note.confidence, 4);
      text += (with_lyrics ? ',' + csv_text(lyric_text(note)) : "") + ending;
    }
  }
  return text;
}

std::string format_audacity(const Song& song) {
  std::string text;
  for (const Note& note : song.notes) {
    const std::string numbers = format_note(note, "\t"), lyric = on_one_line(lyric_text(note));
    text += numbers.substr(0, numbers.rfind('\t') + 1) + pitch_name(note.pitch_midi);
    text += lyric.empty() ? "\n" : ' ' + lyric + '\n';
  }
  return text;
}

std::string format_tsv(const Song& song) {
  std::string text;
  for (const Note& note : song.notes) text += format_note(note, "\t") + '\n';
  return text;
}

}  // namespace neume
