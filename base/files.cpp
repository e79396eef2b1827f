#include "base/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <random>
#include <system_error>

#include "base/failures.h"

namespace neume {
namespace fs = std::filesystem;
namespace {

/// The temporary names in use. A signal handler can take no lock, so they sit in fixed slots.
std::array<std::atomic<const char*>, 256> unfinished;
std::atomic<bool> stopping;

void replace_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

FileReader::FileReader(const fs::path& path) : in_(path, std::ios::binary) {
  if (!in_) fail("cannot read: {}", std::generic_category().message(errno));
  std::error_code unknown;
  if (const auto size = fs::file_size(path, unknown); !unknown) size_ = size;
}

std::string FileReader::take(std::size_t count) {
  std::string bytes;
  bytes.reserve(std::min(count, size_));
  std::array<char, 1 << 16> block;
  while (in_ && bytes.size() < count) {
    const auto wanted = static_cast<std::streamsize>(std::min(block.size(), count - bytes.size()));
    bytes.append(block.data(), in_.read(block.data(), wanted).gcount());
  }
  if (!in_ && !in_.eof()) fail("cannot read: {}", std::generic_category().message(errno));
  return bytes;
}

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  return naming(path.string(), [&] {
    std::string bytes = FileReader(path).take(most_bytes + 1);
    if (bytes.size() > most_bytes)
      fail("it is over {:g} MB, the limit for a file of its kind", static_cast<double>(most_bytes) / 1e6);
    return bytes;
  });
}

void fail_to_write(const std::string& place, int cause) {
  fail("{}: cannot write: {}", place, std::generic_category().message(cause));
}

WholeFile::WholeFile(fs::path target) : target_(std::move(target)) {
  std::error_code error;
  // Renaming would replace a device, a pipe or a link, so write into the first two and follow the third.
  if (fs::is_other(target_, error)) {
    temporary_ = target_;
    return;
  }
  if (fs::is_symlink(target_, error) && fs::exists(target_, error)) target_ = fs::canonical(target_);
  error.clear();
  if (target_.has_parent_path()) fs::create_directories(target_.parent_path(), error);
  if (error) fail("{}: cannot create its folder: {}", target_.string(), error.message());
  temporary_ = target_.parent_path() / fmt::format(".neume-{:08x}.part", std::random_device()());
  replace_unfinished(nullptr, temporary_.c_str());
  while (stopping) pause();
}

WholeFile::~WholeFile() {
  std::error_code ignored;
  if (temporary_ != target_) fs::remove(temporary_, ignored);
  replace_unfinished(temporary_.c_str(), nullptr);
}

void WholeFile::commit() {
  std::error_code error;
  if (temporary_ != target_) fs::rename(temporary_, target_, error);
  if (error) fail_to_write(target_.string(), error.value());
}

bool is_unfinished_file(const fs::path& path) {
  return path.filename().string().starts_with(".neume-") && path.extension() == ".part";
}

void remove_unfinished_files() noexcept {
  stopping = true;
  // Other threads run on, and one may be about to create the file that it has named.
  const timespec moment{.tv_nsec = 20'000'000};
  nanosleep(&moment, nullptr);
  for (const auto& slot : unfinished) {
    if (const char* name = slot) unlink(name);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  WholeFile file(path);
  std::ofstream out(file.temporary(), std::ios::binary);
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  out.close();
  if (!out) fail_to_write(path.string());
  file.commit();
}

}  // namespace neume
