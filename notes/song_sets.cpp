#include "notes/song_sets.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/failures.h"
#include "notes/text.h"

namespace neume {
namespace fs = std::filesystem;
namespace {

bool is_folder(const SongSource& source) {
  std::error_code left_to_the_reader;
  return fs::is_directory(source.path, left_to_the_reader);
}

std::vector<fs::path> find_note_files(const SongSource& source) {
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry(source.path), end; entry != end; ++entry) {
      const auto format = note_format_of(entry->path());
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (format && format == source.format.value_or(*format) && !entry->is_directory()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    fail("{}: cannot list: {}", (error.path1().empty() ? source.path : error.path1()).string(), error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

SongSet read_folder(const SongSource& source) {
  SongSet all;
  std::map<std::string, fs::path> origins;
  for (const fs::path& file : find_note_files(source)) {
    std::vector<Song> songs;
    if (auto failure = failure_of([&] { songs = read_songs(file, source.options); })) all.errors.push_back(*failure);
    if (songs.size() == 1) songs.front().id = file.lexically_relative(source.path).replace_extension().generic_string();
    for (Song& song : songs) {
      if (const auto [other, is_new] = origins.emplace(song.id, file); !is_new) {
        fail("{} and {} both hold song {}; move one, or choose with {}format", other->second.string(), file.string(),
             in_quotes(song.id), source.options.option_prefix);
      }
      all.songs.push_back(std::move(song));
      all.files.push_back(file);
    }
  }
  return all;
}

std::set<std::string> ids_of(const std::vector<Song>& songs) {
  std::set<std::string> ids;
  for (const Song& song : songs) ids.insert(song.id);
  return ids;
}

/// Data sets keep song `1` in `1/Mixture.mp3`, so its notes come out in `1/Mixture.mid`.
void name_after_folders(std::vector<Song>& songs, const std::set<std::string>& wanted) {
  const auto folder_of = [](const Song& song) { return song.id.substr(0, song.id.rfind('/')); };
  std::map<std::string, int> claims;
  for (const Song& song : songs) ++claims[folder_of(song)];
  for (Song& song : songs) {
    const std::string folder = folder_of(song);
    if (!wanted.contains(song.id) && wanted.contains(folder) && claims[folder] == 1) song.id = folder;
  }
}

}  // namespace

SongSet read_song_set(const SongSource& source, const std::set<std::string>& wanted) {
  if (is_folder(source)) {
    SongSet set = read_folder(source);
    name_after_folders(set.songs, wanted);
    return set;
  }
  SongSet set{.songs = read_songs(source.path, source.options)};
  set.files.assign(set.songs.size(), source.path);
  return set;
}

SongPairs read_song_pairs(const SongSource& reference, const SongSource& estimate) {
  SongPairs pairs;
  const auto read = [&](const SongSource& source) {
    SongSet set = read_song_set(source);
    pairs.errors.append_range(set.errors);
    return std::move(set.songs);
  };
  auto& references = pairs.references = read(reference);
  if (is_folder(reference) && references.empty() && pairs.errors.empty()) {
    fail("{}: holds no note files", reference.path.string());
  }
  auto& estimates = pairs.estimates = read(estimate);
  if (is_folder(reference)) name_after_folders(references, ids_of(estimates));
  if (is_folder(estimate)) name_after_folders(estimates, ids_of(references));
  if (!is_folder(reference) && !is_folder(estimate) && references.size() == 1 && estimates.size() == 1) {
    estimates.front().id = references.front().id;
  }
  return pairs;
}

}  // namespace neume
