#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "notes/note_files.h"

/// The formats behind notes/note_files.h. Readers return notes in any order, and their errors leave out the file's
/// name. `id` is for a song that the file does not name.
namespace neume {

std::vector<Note> parse_midi(std::string_view bytes, const NoteReadOptions& options);
std::string format_midi(const Song& song);

std::vector<Song> parse_json(std::string_view text, const std::string& id, const NoteReadOptions& options);
std::string format_json(std::span<const Song> songs);
/// In quotes and escaped. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// Reads CSV, TSV and their relatives, whatever the extension.
std::vector<Song> parse_table(std::string_view text, const std::string& id, const NoteReadOptions& options);
std::string format_csv(std::span<const Song> songs);
std::string format_tsv(const Song& song);

}  // namespace neume
