#pragma once

#include <filesystem>
#include <string>

#include "base/folder_lock.h"

/// What the folders of the store share, whether they hold features or separated voices.
namespace neume {

/// One process's turn to write in a folder; others wait for it. It starts by removing the unfinished files of any that
/// was killed.
class FolderTurn {
 public:
  explicit FolderTurn(const std::filesystem::path& folder);

 private:
  FolderLock lock_;
};

/// A file's size and time, and a hash of pieces from all over it: the stems of a song often share the first two.
std::string fingerprint(const std::filesystem::path& file);

}  // namespace neume
