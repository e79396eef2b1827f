#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "neume/error.h"
#include "neume/note.h"
#include "neume/write_options.h"

namespace neume {

/// The notes of a file that holds one song, in any format that `neume convert` reads.
std::vector<Note> load_notes(const std::filesystem::path& path);

/// Writes a file whole or not at all, in the format of its extension. Pitch bends follow `pitch_curve`.
void save_notes(const std::filesystem::path& path, std::span<const Note> notes, const WriteOptions& options = {},
                std::span<const PitchPoint> pitch_curve = {});

}  // namespace neume
