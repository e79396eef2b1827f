#include "train/path_pattern.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "notes/text.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAnyFolders = "**/";
constexpr std::string_view kAnyExtension = ".*";
constexpr auto kNowhere = std::string_view::npos;

std::size_t first_wildcard(std::string_view pattern) {
  return std::min({pattern.find('*'), pattern.find(kIdField), pattern.find(kPathField)});
}

/// Each wildcard takes as little as it can. `id` starts empty.
bool matches_pattern(std::string_view pattern, std::string_view text, std::string_view& id) {
  const std::size_t fixed = std::min(first_wildcard(pattern), pattern.size());
  if (lower_case(pattern.substr(0, fixed)) != lower_case(text.substr(0, fixed))) return false;
  text.remove_prefix(fixed);
  if (pattern.substr(fixed - std::min<std::size_t>(fixed, 1)) == kAnyExtension) {
    return text.find_first_of("./") == kNowhere;
  }
  pattern.remove_prefix(fixed);
  if (pattern.empty()) return text.empty();

  const bool is_id = pattern.front() == '{';
  const bool is_folders = pattern.starts_with(kAnyFolders);
  const bool spans_folders = is_folders || pattern.starts_with(kPathField);
  pattern.remove_prefix(is_id ? pattern.find('}') + 1 : is_folders ? kAnyFolders.size() : 1);
  if (is_id && !id.empty()) return text.starts_with(id) && matches_pattern(pattern, text.substr(id.size()), id);
  if (is_id && text.starts_with('.')) return false;

  const std::size_t longest = spans_folders ? text.size() : std::min(text.find('/'), text.size());
  for (std::size_t size = is_id ? 1 : 0; size <= longest; ++size) {
    if (is_folders && size > 0 && text[size - 1] != '/') continue;
    if (is_id) id = text.substr(0, size);
    if (matches_pattern(pattern, text.substr(size), id)) return true;
  }
  if (is_id) id = {};
  return false;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code unknown;
  return fs::equivalent(one, other, unknown);
}

/// Adds the paths from `root` of the files in its subfolder `inner`, which is empty or ends in '/'.
void list_files_below(const std::string& root, const std::string& inner, std::size_t depth,
                      std::vector<fs::path> parents, std::set<std::string>& files) {
  const fs::path folder = root + inner + ".";
  if (std::ranges::any_of(parents, [&](const fs::path& parent) { return is_same_file(parent, folder); })) return;
  parents.push_back(folder);
  std::error_code error;
  const fs::directory_iterator listing(folder, error);
  if (error && error != std::errc::no_such_file_or_directory)
    fail("{}: cannot list: {}", root + inner, error.message());
  for (const auto& entry : listing) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || name == "lost+found" || entry.is_other(error)) continue;
    if (!entry.is_directory(error)) {
      files.insert(inner + name);
    } else if (depth > 0 && !fs::exists(entry.path() / kStoreMarker, error)) {
      list_files_below(root, inner + name + '/', depth - 1, parents, files);
    }
  }
}

}  // namespace

FilesById find_files(std::string_view pattern, const std::function<bool(const fs::path&)>& is_of_kind) {
  const std::size_t wildcard = first_wildcard(pattern);
  if (wildcard == kNowhere) return fs::exists(pattern) ? FilesById{{"", {pattern}}} : FilesById{};
  const std::string root(pattern.substr(0, pattern.rfind('/', wildcard) + 1));
  pattern.remove_prefix(root.size());
  const bool any_depth = pattern.find(kAnyFolders) != kNowhere || pattern.find(kPathField) != kNowhere;
  const std::size_t depth = any_depth ? std::numeric_limits<std::size_t>::max() : std::ranges::count(pattern, '/');
  std::set<std::string> files;
  list_files_below(root, "", depth, {}, files);

  FilesById found;
  for (const std::string& file : files) {
    std::string_view id;
    if (!matches_pattern(pattern, file, id) || (pattern.ends_with(kAnyExtension) && !is_of_kind(file))) continue;
    std::vector<fs::path>& paths = found[std::string(id)];
    const fs::path path = root + file;
    if (std::ranges::none_of(paths, [&](const fs::path& known) { return is_same_file(known, path); })) {
      paths.push_back(path);
    }
  }
  return found;
}

}  // namespace neume
