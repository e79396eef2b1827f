#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "notes/note_files.h"
#include "scores/quantize.h"

/// The formats behind notes/note_files.h. Readers return notes in any order, and their errors leave out the file's
/// name. `id` is for a song that the file does not name. Writers take notes in order of onset.
namespace neume {

/// Segments need no pitch.
enum class Reading { kNotes, kSegments };

Song parse_midi(std::string_view bytes, const std::string& id, const NoteReadOptions& options);
std::string format_midi(const Song& song, const WriteOptions& options);

std::vector<Song> parse_json(std::string_view text, const std::string& id, const NoteReadOptions& options);
std::string format_json(std::span<const Song> songs);
/// In quotes and escaped. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
/// The same text, with U+FFFD for bytes that are not UTF-8.
std::string as_utf8(std::string_view text);

/// Reads CSV, TSV, Audacity labels and their relatives, whatever the extension.
std::vector<Song> parse_table(std::string_view text, const std::string& id, const NoteReadOptions& options,
                              Reading reading = Reading::kNotes);
std::string format_csv(std::span<const Song> songs);
std::string format_tsv(const Song& song);
std::string format_audacity(const Song& song);

/// The MusicXML field that holds when the first bar starts in the recording.
inline constexpr const char* kScoreStartField = "neume-start-seconds";
Song parse_musicxml(std::string_view bytes, const std::string& id, const NoteReadOptions& options);
/// The song has a tempo and a key.
std::string format_musicxml(const Song& song, const Grid& grid);

bool is_ultrastar(std::string_view text);
Song parse_ultrastar(std::string_view text, const std::string& id, const NoteReadOptions& options, Reading reading);
std::string format_ultrastar(const Song& song);

bool is_diffsinger(std::string_view text);
std::vector<Song> parse_diffsinger(std::string_view text, Reading reading);
std::string format_diffsinger(std::span<const Song> songs);

}  // namespace neume
