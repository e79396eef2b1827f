#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace neume::cli {

/// A recording that a command was given.
struct Input {
  std::filesystem::path path;
  /// Where its result goes under an output folder, less the new extension. No two inputs share one.
  std::filesystem::path name;
  /// Its key in a file of many songs. No two inputs share one.
  std::string id;

  bool is_standard() const { return path == "-"; }
};

struct Inputs {
  std::vector<Input> files;
  std::vector<std::string> errors;  ///< Of folders that gave no recording.
  bool many = false;                ///< Whether the call named a folder, or more than one recording.
};

/// Expands files, folders and "-" into recordings, each once.
///
/// A name is the file's stem, or its path within the folder that was given. Where two would be the same, all names
/// become paths from the folder that holds every input; and those that still clash keep their extensions. An id is the
/// name, but `1/Mixture` beside `2/Mixture` is just `1`.
Inputs find_inputs(std::span<const std::string> arguments);

}  // namespace neume::cli
