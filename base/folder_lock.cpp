#include "base/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace neume {
namespace {

int open_to_lock(const std::filesystem::path& folder, std::string_view marker) {
  std::error_code left_to_the_writer;
  std::filesystem::create_directories(folder, left_to_the_writer);
  return open((folder / marker).c_str(), O_CLOEXEC | (marker.empty() ? O_RDONLY : O_RDWR | O_CREAT), 0666);
}

}  // namespace

// Delegating makes the destructor run if `when_busy` throws.
FolderLock::FolderLock(const std::filesystem::path& folder, std::string_view marker,
                       const std::function<void()>& when_busy)
    : FolderLock(open_to_lock(folder, marker)) {
  held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  if (held_ || errno != EWOULDBLOCK) return;
  when_busy();
  held_ = flock(descriptor_, LOCK_EX) == 0;
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace neume
