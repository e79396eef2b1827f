#pragma once

#include <filesystem>
#include <string>

/// What the folders of the store share, whether they hold features or separated voices.
namespace neume {

/// One process's turn to write in a folder; others wait for it. The turn ends with the process, however that ends,
/// and starts by removing the unfinished files of any that was killed. A folder that cannot be locked, such as a
/// read-only one, is used as it is.
class FolderTurn {
 public:
  explicit FolderTurn(const std::filesystem::path& folder);
  FolderTurn(const FolderTurn&) = delete;
  FolderTurn& operator=(const FolderTurn&) = delete;
  ~FolderTurn();

 private:
  int lock_ = -1;
};

/// A file's size and time, and a hash of pieces from all over it: the stems of a song often share the first two.
std::string fingerprint(const std::filesystem::path& file);

}  // namespace neume
