#include "train/store_folder.h"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "train/path_pattern.h"

namespace neume {

namespace fs = std::filesystem;

FolderTurn::FolderTurn(const fs::path& folder)
    : lock_(folder, kStoreMarker,
            [&] { std::fprintf(stderr, "%s: waiting for another process that is using it\n", folder.c_str()); }) {
  if (!lock_.held()) return;
  for (std::error_code ignored; const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (is_unfinished_file(path)) fs::remove(path, ignored);
  }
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
