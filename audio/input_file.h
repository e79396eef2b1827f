#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace neume {

using FileHandle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// A file with no name, which goes when it is closed.
FileHandle unnamed_file();

/// The bytes of an input, readable at any offset. A pipe, or standard input ("-"), is first copied to an unnamed file:
/// decoders seek, and a recording may be read twice. Errors give the cause, and leave the name to the caller.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  int descriptor() const { return fileno(file_.get()); }
  std::int64_t size() const { return size_; }

  /// Returns how many bytes there were, or -1 if the system could not read them.
  std::int64_t read(std::int64_t offset, std::span<char> bytes) const noexcept;
  /// Up to `count` bytes.
  std::string peek(std::int64_t offset, std::size_t count) const;

 private:
  FileHandle file_{nullptr, nullptr};
  std::int64_t size_ = 0;
};

}  // namespace neume
