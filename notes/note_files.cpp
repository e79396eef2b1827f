#include "notes/note_files.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace fs = std::filesystem;
namespace {

std::vector<Song> parse_songs(std::string_view bytes, const fs::path& path, const NoteReadOptions& options) {
  const std::string id = path.stem().string();
  const auto format = note_format_of(path);
  if (bytes.starts_with("MThd") || format == NoteFormat::kMidi) return {{id, parse_midi(bytes, options)}};
  if (!options.track.empty()) fail("{}track is for MIDI files, and this is not one", options.option_prefix);
  if (bytes.find('\0') != std::string_view::npos) fail("is neither MIDI nor UTF-8 text; save text as UTF-8");

  bytes = without_byte_order_mark(bytes);
  const bool json = format == NoteFormat::kJson || trimmed(bytes).starts_with('{') || trimmed(bytes).starts_with("[[");
  return json ? parse_json(bytes, id, options) : parse_table(bytes, id, options);
}

void check_writable(const Song& song) {
  for (const Note& note : song.notes) {
    if (note.onset_s >= 0 && note.offset_s >= note.onset_s && std::isfinite(note.offset_s) && note.pitch_midi >= 0 &&
        note.pitch_midi <= 127) {
      continue;
    }
    fail("song {}: cannot write a note from {} s to {} s with MIDI pitch {}", in_quotes(song.id), note.onset_s,
         note.offset_s, note.pitch_midi);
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

std::vector<Song> read_songs(const fs::path& path, const NoteReadOptions& options) {
  const std::string bytes = read_file(path);
  std::vector<Song> songs;
  try {
    songs = parse_songs(bytes, path, options);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
  for (Song& song : songs) {
    std::ranges::sort(song.notes, {}, [](const Note& n) { return std::tie(n.onset_s, n.pitch_midi, n.offset_s); });
  }
  return songs;
}

std::vector<Note> read_notes(const fs::path& path, const NoteReadOptions& options) {
  std::vector<Song> songs = read_songs(path, options);
  if (songs.size() != 1) fail("{}: holds {} songs, where one is needed", path.string(), songs.size());
  return std::move(songs.front().notes);
}

std::string format_songs(std::span<const Song> songs, NoteFormat format, const WriteOptions& /*options*/) {
  if (songs.size() != 1 && !holds_many_songs(format)) {
    fail<UsageError>("a {} file holds one song, not {}; use json or csv", name_of(kNoteFormats, format), songs.size());
  }
  std::set<std::string> ids;
  for (const Song& song : songs) {
    // Ids that differ only in bytes that are not UTF-8 are the same in JSON.
    const std::string id = format == NoteFormat::kJson ? json_string(song.id) : song.id;
    if (!ids.insert(id).second) fail("two songs have the id {}", in_quotes(song.id));
    check_writable(song);
  }
  switch (format) {
    case NoteFormat::kMidi:
      return format_midi(songs.front());
    case NoteFormat::kJson:
      return format_json(songs);
    case NoteFormat::kCsv:
      return format_csv(songs);
    case NoteFormat::kTsv:
      return format_tsv(songs.front());
    default:
      fail<UsageError>("{} files cannot be written", name_of(kNoteFormats, format));
  }
}

}  // namespace neume
