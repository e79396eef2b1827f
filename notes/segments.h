#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "notes/note_files.h"

/// Timing that the user already has. A segment is a note whose pitch is still to be found. See docs/segments.md.
namespace neume {

/// As `read_songs`, but the file needs no pitches. Silences and breaths are left out.
std::vector<Song> read_segments(const std::filesystem::path& path, const NoteReadOptions& options = {});

struct FillOptions {
  bool split_slurs = true;
  bool whole_semitones = true;  ///< After allowing for the singer's tuning.
};

/// The notes that fill `segments`, from a whole recording's sung (fractional) notes and its pitch curve. A segment's
/// first note starts with it and has its lyric, and its last ends with it. One in which nobody sings gets no note.
/// Throws an `Error` if there is singing, and a segment starts after the recording ends.
std::vector<Note> fill_segments(std::span<const Note> segments, std::span<const Note> sung,
                                std::span<const PitchPoint> curve, const FillOptions& options = {});

/// A song from a DiffSinger file, made so that writing it in that format gives back its row as it was.
Song untouched(Song song);

/// Whether the song comes from a DiffSinger row that has notes.
bool has_diffsinger_notes(const Song& song);

}  // namespace neume
