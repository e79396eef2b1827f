#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <set>
#include <utility>

namespace neume {

/// The files that a command reads, and so must not write. A file is known by whatever path leads to it.
class ReadFiles {
 public:
  ReadFiles(std::initializer_list<std::filesystem::path> paths = {});

  void add(const std::filesystem::path& path);
  /// Throws a `UsageError` if `output` is one of them.
  void refuse(const std::filesystem::path& output) const;

 private:
  std::set<std::pair<std::uint64_t, std::uint64_t>> identities_;
};

}  // namespace neume
