#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>

namespace neume {

/// The bytes of a file. Throws an `Error` that names the file and the cause.
std::string read_file(const std::filesystem::path& path);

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

/// Removes what every uncommitted `WholeFile` has written. For a signal handler that then ends the process.
void remove_unfinished_files() noexcept;

/// Writes `bytes` through a `WholeFile`.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace neume
