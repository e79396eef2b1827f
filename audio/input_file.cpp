#include "audio/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "base/error.h"

namespace neume {
namespace {

[[noreturn]] void fail_to(std::string_view action) {
  const int cause = errno;
  fail("cannot {}: {}", action, std::generic_category().message(cause));
}

FileHandle spool(std::FILE* from) {
  FileHandle to = unnamed_file();
  std::vector<char> block(1 << 18);
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), from)) {
    if (std::fwrite(block.data(), 1, count, to.get()) != count) fail_to("copy it to the temporary folder");
  }
  if (std::ferror(from) != 0) fail_to("read");
  if (std::fflush(to.get()) != 0) fail_to("copy it to the temporary folder");
  return to;
}

struct stat status_of(std::FILE* file) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0) fail_to("read");
  return status;
}

}  // namespace

FileHandle unnamed_file() {
  std::string name = std::filesystem::temp_directory_path() / "neume-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) fail_to("create a temporary file");
  unlink(name.c_str());
  return {fdopen(descriptor, "w+b"), std::fclose};
}

InputFile::InputFile(const std::filesystem::path& path) {
  const bool standard = path == "-";
  file_ = standard ? FileHandle(stdin, [](std::FILE*) { return 0; })
                   : FileHandle(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file_) fail_to("read");
  const auto mode = status_of(file_.get()).st_mode;
  // A terminal would wait, and a device such as /dev/zero would fill the disk.
  if (S_ISCHR(mode)) fail("cannot read: it is a terminal or a device, not a file or a pipe");
  if (standard || !S_ISREG(mode)) file_ = spool(file_.get());
  size_ = status_of(file_.get()).st_size;
}

std::int64_t InputFile::read(std::int64_t offset, std::span<char> bytes) const noexcept {
  return offset >= size_ ? 0 : pread(descriptor(), bytes.data(), bytes.size(), offset);
}

std::string InputFile::peek(std::int64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  const std::int64_t found = read(offset, bytes);
  if (found < 0) fail_to("read");
  bytes.resize(found);
  return bytes;
}

}  // namespace neume
