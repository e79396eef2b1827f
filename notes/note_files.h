#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "neume/note.h"

namespace neume {

struct Song {
  std::string id;
  std::vector<Note> notes;

  bool operator==(const Song&) const = default;
};

enum class NoteFormat { kMidi, kJson, kCsv, kTsv };

/// Each name is also the extension that files are given.
inline constexpr Names<NoteFormat, 4> kNoteFormats = {
    {{"mid", NoteFormat::kMidi}, {"json", NoteFormat::kJson}, {"csv", NoteFormat::kCsv}, {"tsv", NoteFormat::kTsv}}};

/// The format that a file's extension stands for, in any letter case. `.midi` is MIDI and `.txt` is TSV.
std::optional<NoteFormat> note_format_of(const std::filesystem::path& path);

constexpr bool holds_many_songs(NoteFormat format) { return format == NoteFormat::kJson || format == NoteFormat::kCsv; }

struct NoteReadOptions {
  /// What the columns of a table or of a JSON note hold, such as "onset,duration,hz". If empty, the header says; with
  /// no header they are onset, offset and MIDI pitch.
  std::string columns;
  /// The name of the MIDI track to read, or its number from 1. If empty, all of them.
  std::string track;
  /// What messages put before "columns" and "track" to name the option that settles an ambiguity.
  std::string option_prefix = "--";
};

/// The songs of a note file in the file's order, each with its notes in order of onset. A file that holds no ids gives
/// one song, whose id is the file's stem. Throws an `Error` that names the file, the place in it and the cause.
std::vector<Song> read_songs(const std::filesystem::path& path, const NoteReadOptions& options = {});

/// The notes of a file that holds exactly one song.
std::vector<Note> read_notes(const std::filesystem::path& path, const NoteReadOptions& options = {});

/// The bytes of a note file. Throws a `UsageError` unless there is one song or the format `holds_many_songs`.
std::string format_songs(std::span<const Song> songs, NoteFormat format);

}  // namespace neume
