#include "cli/destination.h"

namespace neume::cli {
namespace fs = std::filesystem;

Destination::Destination(const std::string& text) : path(text) {
  std::error_code left_to_the_writer;
  const fs::file_status status = fs::status(path, left_to_the_writer);
  if (text.empty()) {
    kind = Kind::kBeside;
  } else if (text == "-") {
    kind = Kind::kStandardOutput;
  } else if (fs::is_directory(status) || !path.has_filename() || (!fs::exists(status) && !path.has_extension())) {
    kind = Kind::kFolder;
  }
}

fs::path Destination::path_for(const Input& input) const {
  if (is_single()) return path;
  return (kind == Kind::kFolder ? path / input.name : input.path.parent_path() / input.name.filename()) += extension;
}

}  // namespace neume::cli
