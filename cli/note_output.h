#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "cli/destination.h"
#include "cli/segment_source.h"
#include "notes/note_files.h"

namespace neume::cli {

/// The note formats, and the review page, which is none.
inline constexpr auto kOutputFormats = [] {
  Names<std::optional<NoteFormat>, kNoteFormats.size() + 1> names;
  std::ranges::copy(kNoteFormats, names.begin());
  names.back().first = "html";
  return names;
}();

struct NoteOutputArguments {
  std::optional<std::optional<NoteFormat>> format;  ///< One of `kOutputFormats`, if it was given.
  WriteOptions options;
  bool skip_existing = false;
};

/// Writes a result to its file, or prints it.
void write_result(const Destination& destination, const Input& input, std::string_view bytes);

/// Takes a batch's songs to their files, or gathers them for the one that they share.
class NoteOutput {
 public:
  /// `output` is the value of -o. Writes nothing yet.
  NoteOutput(const std::string& output, const NoteOutputArguments& arguments, const Inputs& inputs,
             const SegmentSource& segments);

  const Destination& destination() const { return destination_; }
  NoteFormat format() const { return format_; }
  bool writes_page() const { return page_; }
  /// Whether --skip-existing leaves this input out.
  bool is_done(const Input& input) const;

  /// `channel` is the one that the song was heard in.
  void add(const Input& input, Song song, int channel);
  /// Writes the shared file, if there is one.
  void finish();

 private:
  std::size_t rank_of(const std::string& id) { return ranks_.emplace(id, ranks_.size()).first->second; }
  std::string format_one(const Input& input, const Song& song, int channel) const;
  void keep(Song song, bool done);
  void keep_earlier_results(const Inputs& inputs);

  const NoteOutputArguments& arguments_;
  const SegmentSource& segments_;
  Destination destination_;
  bool page_;
  NoteFormat format_;  ///< For a page, the one that it saves.
  std::map<std::string, std::size_t> ranks_;
  std::map<std::size_t, Song> gathered_;  ///< Arranged already, by rank.
  std::set<std::string> done_;
  std::string only_result_;  ///< In a format that holds one song.
  bool has_result_ = false;
  std::chrono::steady_clock::time_point saved_ = std::chrono::steady_clock::now();
};

}  // namespace neume::cli
