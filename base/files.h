#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>

namespace neume {

/// Reads a file or a pipe from its start, in pieces, so that a large one can be refused by its first bytes. Errors give
/// the cause, and leave the name to the caller.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path);

  /// The next `count` bytes, or those that are left.
  std::string take(std::size_t count);

 private:
  std::ifstream in_;
  std::size_t size_ = 0;  ///< If it is known.
};

/// The limit for a file of notes or labels: some millions of notes.
inline constexpr std::size_t kMostLabelBytes = 100'000'000;

/// The bytes of a file. Throws an `Error` that names the file and the cause, such as its holding over `most_bytes`.
std::string read_file(const std::filesystem::path& path,
                      std::size_t most_bytes = std::numeric_limits<std::size_t>::max() - 1);

/// Throws an `Error` that names the place and the cause, which is a value of `errno`.
[[noreturn]] void fail_to_write(const std::string& place, int cause = errno);

/// A file that appears whole or not at all. Write to `temporary()`, then `commit()`; without that call the
/// destructor removes what was written. Missing folders are created.
class WholeFile {
 public:
  explicit WholeFile(std::filesystem::path target);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  const std::filesystem::path& temporary() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Whether this is the name of a `WholeFile`'s temporary, which only a killed process leaves behind.
bool is_unfinished_file(const std::filesystem::path& path);

/// Removes what every uncommitted `WholeFile` has written, and holds up any new one for good. For a signal handler that
/// then ends the process.
void remove_unfinished_files() noexcept;

/// Writes `bytes` through a `WholeFile`.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace neume
