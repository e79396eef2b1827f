#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/inputs.h"
#include "notes/note_files.h"

namespace neume::cli {

/// What `--segments` names: one file, or a folder with a file for each recording.
class SegmentSource {
 public:
  /// With an empty `path`, there is none.
  SegmentSource(std::filesystem::path path, const NoteReadOptions& options, const Inputs& inputs);

  bool given() const { return !path_.empty(); }
  const std::vector<std::filesystem::path>& files() const { return files_; }
  const std::vector<Song>& songs() const { return songs_; }
  /// UltraStar or DiffSinger, if the file is one of those.
  std::optional<NoteFormat> format() const { return songs_.empty() ? std::nullopt : original_format(songs_.front()); }

  /// Null if the input has none; `failure` then says why.
  const Song* find(const Input& input) const;
  std::string failure(const Input& input) const;
  /// The name of the input's song: the file's own, if it names its songs.
  const std::string& id_of(const Input& input) const;

 private:
  void read_one_file(const NoteReadOptions& options, const Inputs& inputs);
  void read_own_file(const NoteReadOptions& options, const Input& input);

  std::filesystem::path path_;
  std::vector<std::filesystem::path> files_;
  std::vector<Song> songs_;
  std::map<std::string, std::size_t> places_;  ///< In `songs_`, by the input's id.
  std::map<std::string, std::string> errors_;  ///< By the same.
};

}  // namespace neume::cli
