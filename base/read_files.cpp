#include "base/read_files.h"

#include <sys/stat.h>

#include <optional>

#include "base/error.h"

namespace neume {
namespace {

/// Nothing unless it is a regular file: a terminal or a pipe loses nothing by being written.
std::optional<std::pair<std::uint64_t, std::uint64_t>> device_and_inode(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair<std::uint64_t, std::uint64_t>(status.st_dev, status.st_ino);
}

}  // namespace

ReadFiles::ReadFiles(std::initializer_list<std::filesystem::path> paths) {
  for (const auto& path : paths) add(path);
}

void ReadFiles::add(const std::filesystem::path& path) {
  if (const auto identity = device_and_inode(path)) identities_.insert(*identity);
}

void ReadFiles::refuse(const std::filesystem::path& output) const {
  if (const auto identity = device_and_inode(output); identity && identities_.contains(*identity)) {
    fail<UsageError>("{}: it is an input, which is never replaced", output.string());
  }
}

}  // namespace neume
