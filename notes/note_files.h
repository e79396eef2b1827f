#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "neume/note.h"
#include "neume/write_options.h"
#include "scores/signatures.h"
#include "scores/timeline.h"

namespace neume {

struct Original;

struct Song {
  std::string id;
  std::vector<Note> notes;
  std::vector<PitchPoint> pitch_curve;  ///< What pitch bends follow. Without it, they follow the notes' fractions.

  /// What the song's file said, or what `arrange` settled.
  std::optional<double> tempo_bpm, downbeat_s;
  std::optional<TimeSignature> time_signature;
  std::optional<Key> key;
  /// The loudness of MIDI's top velocity. If unset, a little above the loudest note's.
  std::optional<double> full_velocity_db;
  /// The rest of the UltraStar chart or DiffSinger row that it came from, which writing that format keeps.
  std::shared_ptr<const Original> original;
  /// Where the tempo changes, if it does. `tempo_bpm` is then the usual one.
  std::vector<Anchor> tempo_map;
  std::string audio_name;  ///< The recording's file name, which a new UltraStar chart states.

  bool operator==(const Song&) const = default;
};

enum class NoteFormat { kMidi, kJson, kCsv, kTsv, kMusicXml, kUltraStar, kDiffSinger, kAudacity };

inline constexpr Names<NoteFormat, 8> kNoteFormats = {{{"mid", NoteFormat::kMidi},
                                                       {"json", NoteFormat::kJson},
                                                       {"csv", NoteFormat::kCsv},
                                                       {"tsv", NoteFormat::kTsv},
                                                       {"musicxml", NoteFormat::kMusicXml},
                                                       {"ultrastar", NoteFormat::kUltraStar},
                                                       {"diffsinger", NoteFormat::kDiffSinger},
                                                       {"audacity", NoteFormat::kAudacity}}};

/// The extension that files of this format are given, with its dot.
std::string extension_of(NoteFormat format);

/// The format that a file's extension stands for, in any letter case. `.midi` is MIDI, `.xml` is MusicXML, and `.txt`
/// is TSV. Reading goes by content.
std::optional<NoteFormat> note_format_of(const std::filesystem::path& path);

/// The format to write `path` in: `given`, or else `source` if the extension is its own, or else the extension's.
/// Throws a `UsageError` if there is none, or if the extension is that of another format than `given`.
NoteFormat output_format(const std::filesystem::path& path, std::optional<NoteFormat> given,
                         std::optional<NoteFormat> source = {});

constexpr bool holds_many_songs(NoteFormat format) {
  return format == NoteFormat::kJson || format == NoteFormat::kCsv || format == NoteFormat::kDiffSinger;
}

struct NoteReadOptions {
  /// What the columns of a table or of a JSON note hold, such as "onset,duration,hz". If empty, the header says; with
  /// no header they are onset, offset and MIDI pitch.
  std::string columns;
  /// The name of the MIDI track, MusicXML part or UltraStar voice to read, or its number from 1. If empty, all.
  std::string track;
  /// What messages put before "columns" and "track" to name the option that settles an ambiguity.
  std::string option_prefix = "--";
};

/// UltraStar or DiffSinger, if the song was read from such a file.
std::optional<NoteFormat> original_format(const Song& song);

/// The songs of a note file in the file's order, each with its notes in order of onset. A file that holds no ids gives
/// one song, whose id is the file's stem. Throws an `Error` that names the file, the place in it and the cause.
std::vector<Song> read_songs(const std::filesystem::path& path, const NoteReadOptions& options = {});

/// The notes of a file that holds exactly one song.
std::vector<Note> read_notes(const std::filesystem::path& path, const NoteReadOptions& options = {});

/// Throws a `UsageError` if an option is wrong, or means nothing in this format.
void check_write_options(const WriteOptions& options, NoteFormat format);

/// The song cleaned up, transposed and quantised as `options` say, with its notes in order of onset. Its tempo,
/// downbeat and key are filled in where the options give them or need them found.
Song arrange(Song song, const WriteOptions& options);

/// The bytes of a note file, with each song arranged. Throws a `UsageError` unless there is one song or the format
/// `holds_many_songs`.
std::string format_songs(std::span<const Song> songs, NoteFormat format, const WriteOptions& options = {});

}  // namespace neume
