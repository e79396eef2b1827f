#include "audio/containers.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace neume {
namespace {

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

std::uint64_t little_endian(std::string bytes) {
  std::ranges::reverse(bytes);
  return big_endian(bytes);
}

struct OggPages {
  std::int64_t end = 0;
  int streams = 0;
};

OggPages walk_ogg(const InputFile& file) {
  constexpr std::size_t kHeaderBytes = 27;
  constexpr std::size_t kMostBytes = kHeaderBytes + 255;
  OggPages pages;
  for (std::string page; (page = file.peek(pages.end, kMostBytes)).starts_with("OggS");) {
    page.resize(kMostBytes);
    if ((page[5] & 2) != 0) ++pages.streams;
    const std::size_t segments = static_cast<std::uint8_t>(page[kHeaderBytes - 1]);
    pages.end += kHeaderBytes;
    for (const char size : page.substr(kHeaderBytes, segments)) pages.end += 1 + static_cast<std::uint8_t>(size);
  }
  return pages;
}

/// Only the box of samples counts: some programs append bytes that are no box.
bool mp4_stops_early(const InputFile& file) {
  std::int64_t offset = 0;
  for (std::string box; (box = file.peek(offset, 16)).size() >= 8;) {
    std::uint64_t size = big_endian(box.substr(0, 4));
    if (size == 1) size = big_endian(box.substr(8));
    if (size < 8 || size > kEndlessBytes) break;
    offset += static_cast<std::int64_t>(size);
    if (offset > file.size()) return box.substr(4, 4) == "mdat";
  }
  return false;
}

}  // namespace

bool stops_early(const InputFile& file) {
  if (file.peek(4, 4) == "ftyp") return mp4_stops_early(file);
  if (file.peek(0, 4) != "riff") return walk_ogg(file).end > file.size();
  const std::uint64_t size = little_endian(file.peek(16, 8));
  return std::cmp_less(file.size(), size) && std::cmp_less(size, kEndlessBytes);
}

bool has_many_ogg_streams(const InputFile& file) { return walk_ogg(file).streams > 1; }

bool wav_lacks_length(const InputFile& file, std::int64_t data_start) {
  const std::string chunk = file.peek(std::max<std::int64_t>(0, data_start - 8), 8);
  if (!chunk.starts_with("data")) return false;
  const std::uint64_t size = little_endian(chunk.substr(4));
  // An empty recording may have tags after it, but then the length of the whole file is right.
  if (size == 0) return static_cast<std::int64_t>(little_endian(file.peek(4, 4))) + 8 != file.size();
  return size >= 0xFFFF0000 || (size >= 0x7FFF0000 && size <= 0x80000000);
}

}  // namespace neume
