#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace neume {

/// One process's claim on a folder, which is created if it is missing. The claim ends with the process, however that
/// ends. A folder that cannot be locked, such as a read-only one or that of many a cluster, is used as it is.
class FolderLock {
 public:
  /// Locks the file `marker` in the folder, or with none the folder itself. If another process has the lock, calls
  /// `when_busy`, which may throw, and then waits.
  FolderLock(const std::filesystem::path& folder, std::string_view marker, const std::function<void()>& when_busy);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  bool held() const { return held_; }

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  bool held_ = false;
};

}  // namespace neume
