#include "neume/note_file.h"

#include "base/files.h"
#include "notes/note_files.h"

namespace neume {

std::vector<Note> load_notes(const std::filesystem::path& path) { return read_notes(path); }

void save_notes(const std::filesystem::path& path, std::span<const Note> notes, const WriteOptions& options,
                std::span<const PitchPoint> pitch_curve) {
  const NoteFormat format = output_format(path, std::nullopt);
  check_write_options(options, format);
  const Song song{path.stem().string(), {notes.begin(), notes.end()}, {pitch_curve.begin(), pitch_curve.end()}};
  write_file(path, format_songs({&song, 1}, format, options));
}

}  // namespace neume
