#include "train/store_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <system_error>

#include "base/error.h"
#include "train/path_pattern.h"

namespace neume {

namespace fs = std::filesystem;

FolderTurn::FolderTurn(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  lock_ = open((folder / kStoreMarker).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return;
    std::fprintf(stderr, "%s: waiting for another process that is using it\n", folder.c_str());
    if (flock(lock_, LOCK_EX) != 0) return;
  }
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(".neume-") && name.ends_with(".part")) fs::remove(entry.path(), ignored);
  }
}

FolderTurn::~FolderTurn() {
  if (lock_ >= 0) close(lock_);
}

std::string fingerprint(const fs::path& file) {
  constexpr std::streamoff kPieces = 8, kPieceBytes = 4096;
  std::ifstream in(file, std::ios::binary | std::ios::ate);
  if (!in) fail("{}: cannot read: {}", file.string(), std::generic_category().message(errno));
  const std::streamoff size = in.tellg();
  std::string pieces(kPieces * kPieceBytes, '\0');
  for (std::streamoff i = 0; i < kPieces; ++i) {
    in.seekg(size * i / kPieces).read(&pieces[i * kPieceBytes], kPieceBytes);
    in.clear();
  }
  const auto time = static_cast<std::int64_t>(fs::last_write_time(file).time_since_epoch().count());
  return fmt::format("{} bytes, modified {}, hash {:x}", size, time, std::hash<std::string>()(pieces));
}

}  // namespace neume
