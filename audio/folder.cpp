#include "audio/folder.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "audio/decoder.h"
#include "base/error.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return extension;
}

bool holds_audio(const fs::path& path) {
  try {
    const InputFile file(path);
    return open_sndfile(file) != nullptr || open_mp3(file) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

void walk(const fs::path& folder, std::set<fs::path>& visited, std::vector<fs::path>& found) {
  std::error_code error;
  const fs::directory_iterator listing(folder, error);
  if (error) fail("{}: cannot read: {}", folder.string(), error.message());
  if (!visited.insert(fs::canonical(folder)).second) return;
  for (const auto& entry : std::set<fs::directory_entry>(begin(listing), end(listing))) {
    const fs::path& path = entry.path();
    if (path.filename().string().starts_with('.') || entry.is_other(error)) continue;
    if (entry.is_directory(error)) {
      walk(path, visited, found);
    } else if (path.has_extension() ? has_audio_extension(path) : holds_audio(path)) {
      found.push_back(path);
    }
  }
}

}  // namespace

bool has_audio_extension(const fs::path& path) {
  constexpr std::array kExtensions{
      ".3gp", ".aac",  ".ac3",  ".aif", ".aifc", ".aiff", ".amr",  ".ape",  ".au",  ".avi",  ".caf", ".flac", ".flv",
      ".m4a", ".m4b",  ".m4v",  ".mka", ".mkv",  ".mov",  ".mp2",  ".mp3",  ".mp4", ".mpeg", ".mpg", ".oga",  ".ogg",
      ".ogv", ".opus", ".rf64", ".w64", ".wav",  ".wave", ".weba", ".webm", ".wma", ".wmv",  ".wv"};
  return std::ranges::contains(kExtensions, extension_of(path));
}

double guess_length_s(const fs::path& path) {
  constexpr std::array kLossy{".aac", ".m4a", ".mp3", ".ogg", ".opus", ".webm", ".wma"};
  const bool lossy = std::ranges::contains(kLossy, extension_of(path));
  std::error_code error;
  const auto bytes = fs::file_size(path, error);
  return error ? 0 : static_cast<double>(bytes) / (lossy ? 20e3 : 120e3);
}

std::vector<fs::path> find_audio_files(const fs::path& folder) {
  std::set<fs::path> visited;
  std::vector<fs::path> found;
  walk(folder, visited, found);
  return found;
}

}  // namespace neume
