#include "cli/note_output.h"

#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "labels/page.h"
#include "notes/segments.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

/// How often a batch that can be resumed saves the file that its songs share.
constexpr std::chrono::seconds kSaveInterval{10};

NoteFormat choose_format(std::optional<NoteFormat> given, std::optional<NoteFormat> source,
                         const Destination& destination, bool many) {
  if (destination.kind == Destination::Kind::kFile) return output_format(destination.path, given, source);
  if (given) return *given;
  if (destination.kind != Destination::Kind::kStandardOutput) return NoteFormat::kMidi;
  return source.value_or(many ? NoteFormat::kJson : NoteFormat::kTsv);
}

bool wants_page(const NoteOutputArguments& arguments, const Destination& destination) {
  const bool asked = arguments.format && !*arguments.format;
  if (destination.kind != Destination::Kind::kFile) return asked;
  const bool named = lower_case(destination.path.extension().string()) == ".html";
  if (asked ? note_format_of(destination.path).has_value() : named && arguments.format) {
    fail<UsageError>("{}: its extension disagrees with --format", destination.path.string());
  }
  return asked || named;
}

bool is_file(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

}  // namespace

void write_result(const Destination& destination, const Input& input, std::string_view bytes) {
  destination.kind == Destination::Kind::kStandardOutput ? print(bytes)
                                                         : write_file(destination.path_for(input), bytes);
}

NoteOutput::NoteOutput(const std::string& output, const NoteOutputArguments& arguments, const Inputs& inputs,
                       const SegmentSource& segments)
    : arguments_(arguments),
      segments_(segments),
      destination_(output.empty() && !inputs.many && inputs.files.front().is_standard() ? "-" : output),
      page_(wants_page(arguments, destination_)),
      format_(page_ ? NoteFormat::kTsv
                    : choose_format(arguments.format.value_or(std::nullopt), segments.format(), destination_,
                                    inputs.many)) {
  destination_.extension = page_ ? ".html" : extension_of(format_);
  check_write_options(arguments.options, format_);
  if (!destination_.is_single()) return;
  if (!holds_many_songs(format_)) {
    if (inputs.files.size() <= 1) return;
    fail<UsageError>("a {} file holds one song, not {}; use json or csv, or give -o a folder", destination_.extension,
                     inputs.files.size());
  }
  for (const Song& song : segments.songs()) {
    if (format_ == NoteFormat::kDiffSinger && original_format(song) == format_)
      keep(untouched(song), has_diffsinger_notes(song));
  }
  for (const Input& input : inputs.files) rank_of(segments.id_of(input));
  if (arguments.skip_existing && destination_.kind == Destination::Kind::kFile && is_file(destination_.path))
    keep_earlier_results(inputs);
}

void NoteOutput::keep(Song song, bool done) {
  if (done) done_.insert(song.id);
  const std::size_t rank = rank_of(song.id);
  gathered_[rank] = std::move(song);
}

void NoteOutput::keep_earlier_results(const Inputs& inputs) {
  const bool rows = format_ == NoteFormat::kDiffSinger;
  std::vector<Song> songs =
      rows && segments_.format() == format_ ? read_segments(destination_.path) : read_songs(destination_.path);
  for (Song& song : songs) {
    if (rows != (original_format(song) == NoteFormat::kDiffSinger)) {
      fail<UsageError>("{}: is not a {} file, so it cannot be resumed", destination_.path.string(),
                       name_of(kNoteFormats, format_));
    }
    // A CSV file of one song does not say which.
    if (format_ == NoteFormat::kCsv && songs.size() == 1) {
      if (inputs.files.size() != 1) continue;
      song.id = segments_.id_of(inputs.files[0]);
    }
    if (rows && !has_diffsinger_notes(song) && ranks_.contains(song.id)) continue;
    keep(rows ? untouched(std::move(song)) : std::move(song), true);
  }
}

bool NoteOutput::is_done(const Input& input) const {
  if (!arguments_.skip_existing) return false;
  if (destination_.is_single() && holds_many_songs(format_)) return done_.contains(segments_.id_of(input));
  return destination_.kind != Destination::Kind::kStandardOutput && is_file(destination_.path_for(input));
}

std::string NoteOutput::format_one(const Input& input, const Song& song, int channel) const {
  if (!page_) return format_songs({&song, 1}, format_, arguments_.options);
  return format_page({song.id, input.path, channel, arrange(song, arguments_.options).notes, song.pitch_curve});
}

void NoteOutput::add(const Input& input, Song song, int channel) {
  if (!destination_.is_single()) return write_result(destination_, input, format_one(input, song, channel));
  if (holds_many_songs(format_)) {
    song = arrange(std::move(song), arguments_.options);
    format_songs({&song, 1}, format_);  // A song that the format cannot hold fails now, and alone.
    song.pitch_curve = std::vector<PitchPoint>();
    keep(std::move(song), true);
  } else {
    only_result_ = format_one(input, song, channel);
  }
  has_result_ = true;
  if (!arguments_.skip_existing || std::chrono::steady_clock::now() - saved_ < kSaveInterval) return;
  std::error_code absent;
  if (destination_.kind == Destination::Kind::kFile && !std::filesystem::is_other(destination_.path, absent)) finish();
}

void NoteOutput::finish() {
  if (!has_result_ && (!arguments_.skip_existing || done_.empty())) return;
  std::vector<Song> songs;
  songs.reserve(gathered_.size());
  for (const auto& [rank, song] : gathered_) songs.push_back(song);
  write_result(destination_, {}, holds_many_songs(format_) ? format_songs(songs, format_) : only_result_);
  saved_ = std::chrono::steady_clock::now();
}

}  // namespace neume::cli
