#include "notes/note_files.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/failures.h"
#include "base/files.h"
#include "notes/arrange.h"
#include "notes/diffsinger_row.h"
#include "notes/formats.h"
#include "notes/original.h"
#include "notes/segments.h"
#include "notes/text.h"

namespace neume {
namespace fs = std::filesystem;
namespace {

std::vector<Song> parse_songs(std::string_view bytes, const fs::path& path, const NoteReadOptions& options,
                              Reading reading) {
  const std::string id = path.stem().string();
  const auto format = note_format_of(path);
  if (bytes.starts_with("MThd") || format == NoteFormat::kMidi) return {parse_midi(bytes, id, options)};
  if (bytes.starts_with("PK\x03\x04"))
    fail("is a zip archive; save a score as uncompressed MusicXML, or a table as CSV");
  const std::string_view text = without_byte_order_mark(bytes), start = trimmed(text);
  if (format == NoteFormat::kMusicXml || start.starts_with("<?xml") || start.starts_with("<score-")) {
    return {parse_musicxml(bytes, id, options)};
  }
  if (text.contains('\0')) fail("is neither MIDI nor UTF-8 text; save text as UTF-8");
  if (is_ultrastar(text)) return {parse_ultrastar(text, id, options, reading)};
  if (!options.track.empty()) fail("{}track is for MIDI, MusicXML and UltraStar files", options.option_prefix);
  if (format == NoteFormat::kJson || start.starts_with('{') || start.starts_with("[["))
    return parse_json(text, id, options);
  return is_diffsinger(text) ? parse_diffsinger(text, reading) : parse_table(text, id, options, reading);
}

std::vector<Song> read_note_file(const fs::path& path, const NoteReadOptions& options, Reading reading) {
  const std::string bytes = read_file(path, kMostLabelBytes);
  std::vector<Song> songs = naming(path.string(), [&] { return parse_songs(bytes, path, options, reading); });
  for (Song& song : songs) {
    std::ranges::stable_sort(song.notes, {},
                             [](const Note& n) { return std::tie(n.onset_s, n.pitch_midi, n.offset_s); });
  }
  return songs;
}

/// MIDI, and a file that keeps its original, take a lyric's bytes as they come.
void check_lyrics(const Song& song, NoteFormat format) {
  const bool writes_text = format != NoteFormat::kMidi && format != NoteFormat::kJson && format != NoteFormat::kTsv &&
                           format != NoteFormat::kDiffSinger && original_format(song) != format;
  for (const Note& note : song.notes) {
    if (!writes_text || note.lyric.empty() || as_utf8(note.lyric) == note.lyric) continue;
    fail("song {}: the lyric at {} s is not UTF-8; save its source as UTF-8, or write tsv, which has no lyrics",
         in_quotes(song.id), format_number(note.onset_s, 3));
  }
}

}  // namespace

std::string extension_of(NoteFormat format) {
  if (format == NoteFormat::kUltraStar || format == NoteFormat::kAudacity) return ".txt";
  return format == NoteFormat::kDiffSinger ? ".csv" : fmt::format(".{}", name_of(kNoteFormats, format));
}

std::optional<NoteFormat> note_format_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".midi") return NoteFormat::kMidi;
  if (extension == ".xml") return NoteFormat::kMusicXml;
  if (extension == ".txt") return NoteFormat::kTsv;
  for (const auto& [name, format] : kNoteFormats) {
    if (extension == extension_of(format)) return format;
  }
  return std::nullopt;
}

NoteFormat output_format(const fs::path& path, std::optional<NoteFormat> given, std::optional<NoteFormat> source) {
  const std::string extension = lower_case(path.extension().string());
  const auto implied = note_format_of(path);
  if (!given && source && extension == extension_of(*source)) return *source;
  if (!given && !implied) {
    fail<UsageError>("{}: unknown extension; give --format with one of {}", path.string(),
                     fmt::join(std::views::keys(kNoteFormats), ", "));
  }
  if (given && implied && given != implied && extension != ".txt" && extension != extension_of(*given)) {
    fail<UsageError>("{}: its extension disagrees with --format {}", path.string(), name_of(kNoteFormats, *given));
  }
  return given ? *given : *implied;
}

std::optional<NoteFormat> original_format(const Song& song) {
  return song.original ? std::optional(song.original->format) : std::nullopt;
}

std::vector<Song> read_songs(const fs::path& path, const NoteReadOptions& options) {
  return read_note_file(path, options, Reading::kNotes);
}

std::vector<Song> read_segments(const fs::path& path, const NoteReadOptions& options) {
  std::vector<Song> songs = read_note_file(path, options, Reading::kSegments);
  for (Song& song : songs) {
    if (!song.original) std::erase_if(song.notes, [](const Note& segment) { return is_pause_label(segment.lyric); });
    song.full_velocity_db.reset();
  }
  return songs;
}

std::vector<Note> read_notes(const fs::path& path, const NoteReadOptions& options) {
  std::vector<Song> songs = read_songs(path, options);
  if (songs.size() != 1) fail("{}: holds {} songs, where one is needed", path.string(), songs.size());
  return std::move(songs.front().notes);
}

std::string format_songs(std::span<const Song> songs, NoteFormat format, const WriteOptions& options) {
  check_write_options(options, format);
  if (songs.size() != 1 && !holds_many_songs(format)) {
    fail<UsageError>("a {} file holds one song, not {}; use json or csv", name_of(kNoteFormats, format), songs.size());
  }
  std::set<std::string> ids;
  std::vector<Song> arranged;
  for (const Song& song : songs) {
    // Ids that differ only in bytes that are not UTF-8 are the same in JSON.
    const std::string id = format == NoteFormat::kJson ? json_string(song.id) : song.id;
    if (!ids.insert(id).second) fail("two songs have the id {}", in_quotes(song.id));
    check_lyrics(song, format);
    arranged.push_back(format == NoteFormat::kMusicXml ? settle(song, options, true) : arrange(song, options));
  }
  switch (format) {
    case NoteFormat::kMidi:
      return format_midi(arranged.front(), options);
    case NoteFormat::kJson:
      return format_json(arranged);
    case NoteFormat::kCsv:
      return format_csv(arranged);
    case NoteFormat::kTsv:
      return format_tsv(arranged.front());
    case NoteFormat::kMusicXml:
      return format_musicxml(arranged.front(), grid_of(options, metre_of(arranged.front())));
    case NoteFormat::kUltraStar:
      return format_ultrastar(arranged.front());
    case NoteFormat::kDiffSinger:
      return format_diffsinger(arranged);
    case NoteFormat::kAudacity:
      return format_audacity(arranged.front());
  }
  return {};
}

}  // namespace neume
