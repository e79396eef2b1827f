#pragma once

#include <filesystem>
#include <string>

#include "cli/inputs.h"

namespace neume::cli {

/// Where one kind of result goes.
struct Destination {
  enum class Kind { kBeside, kFolder, kFile, kStandardOutput };

  /// Reads an option's value: empty for beside each input, or "-". Otherwise it is a folder if it is one already, ends
  /// in a slash, or is new and has no extension; and else a file.
  explicit Destination(const std::string& text);

  /// Whether all results share one file or stream, which the user named.
  bool is_single() const { return kind == Kind::kFile || kind == Kind::kStandardOutput; }
  std::filesystem::path path_for(const Input& input) const;

  Kind kind = Kind::kFile;
  std::filesystem::path path;
  std::string extension;  ///< With its dot, for the files that the user did not name.
};

}  // namespace neume::cli
