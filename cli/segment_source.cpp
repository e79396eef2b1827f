#include "cli/segment_source.h"

#include <utility>

#include "base/failures.h"
#include "notes/segments.h"
#include "notes/text.h"

namespace neume::cli {
namespace fs = std::filesystem;

SegmentSource::SegmentSource(fs::path path, const NoteReadOptions& options, const Inputs& inputs)
    : path_(std::move(path)) {
  if (!given()) return;
  if (std::error_code left_to_the_reader; !fs::is_directory(path_, left_to_the_reader)) {
    read_one_file(options, inputs);
    return;
  }
  for (const Input& input : inputs.files) {
    if (const auto failure = failure_of([&] { read_own_file(options, input); })) errors_[input.id] = *failure;
  }
}

void SegmentSource::read_one_file(const NoteReadOptions& options, const Inputs& inputs) {
  files_ = {path_};
  songs_ = read_segments(path_, options);
  if (songs_.size() == 1 && inputs.files.size() == 1) {
    if (format() != NoteFormat::kDiffSinger) songs_[0].id = inputs.files[0].id;
    places_[inputs.files[0].id] = 0;
    return;
  }
  std::map<std::string, std::size_t> named;
  for (std::size_t i = 0; i < songs_.size(); ++i) named[songs_[i].id] = i;
  std::map<std::size_t, fs::path> takers;
  for (const Input& input : inputs.files) {
    auto song = named.find(input.id);
    if (song == named.end()) song = named.find(input.path.stem().string());
    if (song == named.end()) continue;
    if (const auto [other, is_new] = takers.emplace(song->second, input.path); !is_new) {
      fail<UsageError>("{} and {} both match {} in {}; give only one", other->second.string(), input.path.string(),
                       in_quotes(song->first), path_.string());
    }
    places_[input.id] = song->second;
  }
}

void SegmentSource::read_own_file(const NoteReadOptions& options, const Input& input) {
  std::vector<fs::path> found;
  for (const char* extension : {".txt", ".tsv", ".csv", ".lab"}) {
    const fs::path file = (path_ / input.name) += extension;
    if (std::error_code absent; fs::exists(file, absent)) found.push_back(file);
  }
  files_.append_range(found);
  if (found.size() > 1) fail("{} and {} may both be its segments; move one", found[0].string(), found[1].string());
  if (found.empty()) return;
  std::vector<Song> songs = read_segments(found[0], options);
  if (songs.size() != 1) fail("{}: holds {} songs, where one is needed", found[0].string(), songs.size());
  places_[input.id] = songs_.size();
  songs_.emplace_back(std::move(songs[0])).id = input.id;
}

const Song* SegmentSource::find(const Input& input) const {
  const auto place = places_.find(input.id);
  return place == places_.end() ? nullptr : &songs_[place->second];
}

std::string SegmentSource::failure(const Input& input) const {
  if (const auto error = errors_.find(input.id); error != errors_.end()) return error->second;
  return fmt::format("{}: {} has no segments for {}", input.path.string(), path_.string(), in_quotes(input.id));
}

const std::string& SegmentSource::id_of(const Input& input) const {
  const Song* song = find(input);
  return song != nullptr ? song->id : input.id;
}

}  // namespace neume::cli
