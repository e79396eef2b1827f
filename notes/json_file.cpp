#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/failures.h"
#include "notes/columns.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace {

using nlohmann::json;

/// Reads `{"id": [note, ...], ...}`, or one song's `[note, ...]`, where a note is a list of numbers. Going by events
/// keeps the songs in order and shows an id that is given twice.
class SongCollector final : public nlohmann::json_sax<json> {
 public:
  SongCollector(std::string id, const NoteReadOptions& options) : id_(std::move(id)), columns_(options) {}

  std::vector<Song> take() { return std::move(songs_); }

  bool start_object(std::size_t /*size*/) override {
    if (level_ != kOutside) return unexpected("an object");
    level_ = kSongs;
    return true;
  }
  bool key(std::string& id) override {
    if (!ids_.insert(id).second) fail("song {} is given twice", in_quotes(id));
    id_ = id;
    return true;
  }
  bool end_object() override { return true; }

  bool start_array(std::size_t /*size*/) override {
    if (level_ == kValues) return unexpected("a list");
    if (level_ != kNotes) songs_.push_back({id_, {}});
    level_ = level_ == kNotes ? kValues : kNotes;
    values_.clear();
    return true;
  }
  bool end_array() override {
    if (level_ == kValues) {
      naming([&] { return place(songs_.back().notes.size()); }, [&] { add_note(); });
    } else {
      naming(place(0), [&] { columns_.check_plausible(songs_.back().notes, std::exchange(widest_, 0)); });
    }
    level_ = level_ == kValues ? kNotes : kSongs;
    return true;
  }

  bool number_integer(std::int64_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return number(value); }
  bool string(std::string& text) override {
    const auto value = parse_number(text);
    return value ? number(*value) : unexpected(in_quotes(text));
  }
  bool null() override { return unexpected("null"); }
  bool boolean(bool value) override { return unexpected(value ? "true" : "false"); }
  bool binary(json::binary_t& /*bytes*/) override { return unexpected("binary data"); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const json::exception& error) override {
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);  // The library's error code.
    fail("is not valid JSON: {}", message.substr(0, message.find("; last read")));
  }

 private:
  enum Level { kOutside, kSongs, kNotes, kValues };

  std::string place(std::size_t note) const { return fmt::format("song {}, note {}", in_quotes(id_), note + 1); }

  bool number(double value) {
    if (level_ != kValues) return unexpected("a number");
    values_.push_back(value);
    return true;
  }

  void add_note() {
    widest_ = std::max(widest_, values_.size());
    const auto value = [&](std::size_t position, std::string_view /*name*/) { return values_[position]; };
    songs_.back().notes.push_back(columns_.note(values_.size(), value));
  }

  bool unexpected(std::string_view what) const {
    std::string where;
    if (level_ == kSongs) where = fmt::format("song {}: ", in_quotes(id_));
    if (level_ >= kNotes) where = place(songs_.back().notes.size()) + ": ";
    fail(R"({}found {}, but the form is {{"id": [[onset, offset, pitch], ...]}})", where, what);
  }

  std::string id_;
  Columns columns_;
  Level level_ = kOutside;
  std::vector<Song> songs_;
  std::set<std::string> ids_;
  std::vector<double> values_;
  std::size_t widest_ = 0;
};

}  // namespace

std::vector<Song> parse_json(std::string_view text, const std::string& id, const NoteReadOptions& options) {
  SongCollector collector(id, options);
  json::sax_parse(text, &collector, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return collector.take();
}

std::string json_string(std::string_view text) {
  return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string as_utf8(std::string_view text) { return json::parse(json_string(text)).get<std::string>(); }

std::string format_json(std::span<const Song> songs) {
  std::string text = "{";
  for (const Song& song : songs) {
    text += fmt::format("{}\n  {}: [", &song == songs.data() ? "" : ",", json_string(song.id));
    for (const Note& note : song.notes) {
      text += fmt::format("{}\n    [{}]", &note == song.notes.data() ? "" : ",", format_note(note, ", "));
    }
    text += song.notes.empty() ? "]" : "\n  ]";
  }
  return text + "\n}\n";
}

}  // namespace neume
