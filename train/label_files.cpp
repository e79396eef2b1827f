#include "train/label_files.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "base/failures.h"
#include "base/files.h"
#include "notes/delimited.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

/// Calls `parse` on the text of a file, and puts the file's name before any error.
template <typename Parse>
auto parse_label_file(const fs::path& path, Parse parse) {
  const std::string bytes = read_file(path, kMostLabelBytes);
  return naming(path.string(), [&] { return parse(without_byte_order_mark(bytes)); });
}

/// The first line is the singer's tuning in cents. The pitches include it already: 43 goes with 66.43.
std::vector<Song> parse_tonas(std::string_view text, NoteReadOptions options) {
  options.columns = "onset,duration,pitch,_";
  Row tuning;
  if (RowReader(text, ',').next(tuning) && tuning.fields.size() == 1) {
    const std::string blank_lines(tuning.line - 1, '\n');  // Errors give the file's own line numbers.
    return parse_table(blank_lines + std::string(tuning.text.end(), text.end()), "", options);
  }
  return parse_table(text, "", options);
}

/// Onset, offset and pitch. Some copies give each of the three a line of its own.
std::vector<Song> parse_ismir2014(std::string_view text, const NoteReadOptions& options) {
  std::string rows;
  std::size_t values = 0;
  RowReader reader(text, ' ');
  for (Row row; reader.next(row);) {
    if (row.fields.size() > 1 || !parse_number(row.fields[0])) return parse_table(text, "", options);
    rows += row.fields[0] + (++values % 3 == 0 ? '\n' : '\t');
  }
  return parse_table(rows, "", options);
}

/// In the vertical form, the "text" of a paragraph, line or word is a list of its parts.
void collect_dali_notes(const nlohmann::json& segments, int depth, std::vector<Note>& notes) {
  constexpr int kDaliLevels = 4;
  if (!segments.is_array() || depth == kDaliLevels) fail("is not DALI's JSON: its notes are not a list of notes");
  for (const nlohmann::json& segment : segments) {
    if (segment.contains("text") && segment["text"].is_array()) {
      collect_dali_notes(segment["text"], depth + 1, notes);
      continue;
    }
    const Note note{std::max(0.0, segment.at("time").at(0).get<double>()), segment.at("time").at(1).get<double>(),
                    69 + 12 * std::log2(segment.at("freq").at(0).get<double>() / 440)};
    // The labels were aligned by a program, and a note that it spoiled should not cost the whole song.
    if (note.offset_s > note.onset_s && note.pitch_midi >= 0 && note.pitch_midi <= 127) notes.push_back(note);
  }
}

/// What `write_json` of the DALI package writes.
std::vector<Song> parse_dali(std::string_view text) {
  std::vector<Song> songs(1);
  try {
    const auto file = nlohmann::json::parse(text);
    const nlohmann::json& levels = file.at("annotations").at("annot");
    collect_dali_notes(levels.at(levels.contains("hierarchical") ? "hierarchical" : "notes"), 0, songs[0].notes);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    fail("is not DALI's JSON: {}", on_one_line(message.substr(message.find(' ') + 1)));
  }
  return songs;
}

/// Takes the first of the tracks that the file has.
std::vector<Song> read_any_track(const fs::path& path, NoteReadOptions options, std::span<const std::string> tracks) {
  if (!tracks.empty()) options.track = tracks.front();
  try {
    return read_songs(path, options);
  } catch (const Error&) {
    if (tracks.size() <= 1) throw;
    return read_any_track(path, options, tracks.subspan(1));
  }
}

}  // namespace

std::vector<Song> read_labelled_songs(const fs::path& path, const DataSet& set) {
  const NoteReadOptions options{.columns = set.columns, .option_prefix = fmt::format("sets.{}.", set.name)};
  if (set.notes_format == LabelFormat::kNoteFile) return read_any_track(path, options, set.tracks);
  std::vector<Song> songs = parse_label_file(path, [&](std::string_view text) {
    if (set.notes_format == LabelFormat::kDali) return parse_dali(text);
    return set.notes_format == LabelFormat::kTonas ? parse_tonas(text, options) : parse_ismir2014(text, options);
  });
  for (Song& song : songs) {
    // Every song of these sets is sung, and an empty file would teach silence.
    if (song.notes.empty()) fail("{}: holds no notes", path.string());
    std::ranges::stable_sort(song.notes, {}, &Note::onset_s);
  }
  return songs;
}

std::vector<float> read_frame_pitch(const fs::path& path) {
  return parse_label_file(path, [](std::string_view text) {
    std::vector<float> pitch;
    RowReader reader(text, ' ');
    for (Row row; reader.next(row);) {
      const auto value = row.fields.size() == 1 ? parse_number(row.fields[0]) : std::nullopt;
      if (!value || *value < 0 || *value >= 128) {
        fail("line {}: {} is not one MIDI pitch or 0", row.line, in_quotes(row.text));
      }
      pitch.push_back(static_cast<float>(*value));
    }
    if (pitch.empty()) fail("the file is empty");
    return pitch;
  });
}

}  // namespace neume
