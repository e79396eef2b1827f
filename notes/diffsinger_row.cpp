#include "notes/diffsinger_row.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "notes/delimited.h"
#include "notes/text.h"

namespace neume {
namespace {

/// A note that starts this near a word's end starts with the next word.
constexpr std::int64_t kSameBoundaryUs = 20'000;

/// One span for each value of the column `lengths`, named by the column `names` if that is filled in.
std::vector<RowSpan> spans_of(const DiffSingerRow& row, std::string_view names, std::string_view lengths) {
  const std::vector<std::string> texts = row.list(names), values = row.list(lengths);
  if (!texts.empty() && texts.size() != values.size()) {
    fail("{} has {} values, but {} has {}", names, texts.size(), lengths, values.size());
  }
  std::vector<RowSpan> spans;
  double end_s = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double length_s = parse_number(values[i]).value_or(-1);
    if (length_s < 0 || length_s > 1e6)
      fail("{} holds {}, which is not a length in seconds", lengths, in_quotes(values[i]));
    end_s += length_s;
    const std::string text = texts.empty() ? "" : texts[i];
    spans.push_back({spans.empty() ? 0 : spans.back().end_us, std::llround(end_s * 1e6), text, is_pause_label(text)});
  }
  return spans;
}

}  // namespace

bool is_pause_label(std::string_view label) {
  return label == "SP" || label == "AP" || label == "sil" || label == "pau";
}

std::optional<std::size_t> DiffSingerRow::column(std::string_view name) const {
  const auto found = std::ranges::find(header, name, lower_case);
  return found == header.end() ? std::nullopt : std::optional<std::size_t>(found - header.begin());
}

std::string_view DiffSingerRow::field(std::string_view name) const {
  const auto place = column(name);
  return place && *place < fields.size() ? std::string_view(fields[*place]) : std::string_view();
}

std::vector<std::string> DiffSingerRow::list(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto part : std::views::split(field(name), ' ')) {
    if (const auto value = trimmed({part.begin(), part.end()}); !value.empty()) values.emplace_back(value);
  }
  return values;
}

std::vector<RowSpan> DiffSingerRow::words() const {
  const std::vector<std::string> counts = list("ph_num");
  if (counts.empty()) return {};
  const std::vector<RowSpan> phonemes = spans_of(*this, "ph_seq", "ph_dur");
  std::vector<RowSpan> words;
  double total = 0;
  for (const std::string& text : counts) {
    const double count = parse_number(text).value_or(0);
    if (count < 1 || count != std::floor(count)) fail("ph_num holds {}, which is not a count", in_quotes(text));
    const auto first = static_cast<std::size_t>(std::min(total, 1e9));
    total += count;
    if (total > static_cast<double>(phonemes.size())) continue;
    RowSpan& word = words.emplace_back(phonemes[first]);
    for (std::size_t i = first + 1; i < static_cast<std::size_t>(total); ++i) {
      word.end_us = phonemes[i].end_us;
      if (!word.text.empty()) word.text += ' ' + phonemes[i].text;
    }
  }
  if (total != static_cast<double>(phonemes.size()))
    fail("ph_num adds up to {}, but ph_dur has {} values", total, phonemes.size());
  return words;
}

std::vector<RowSpan> DiffSingerRow::notes() const {
  std::vector<RowSpan> notes = spans_of(*this, "note_seq", "note_dur");
  for (RowSpan& note : notes) note.rest = lower_case(note.text) == "rest";
  return notes;
}

std::vector<RowSpan> DiffSingerRow::pieces() const {
  std::vector<RowSpan> pieces, given = notes();
  auto note = given.begin();
  for (const RowSpan& word : words()) {
    pieces.push_back(word);
    for (; note != given.end() && note->start_us < word.end_us - kSameBoundaryUs; ++note) {
      if (note->start_us <= pieces.back().start_us + kSameBoundaryUs) continue;
      pieces.back().end_us = note->start_us;
      pieces.push_back({note->start_us, word.end_us, "", word.rest});
    }
  }
  if (!pieces.empty()) return pieces;
  for (RowSpan& piece : given) piece.text.clear();
  return given;
}

}  // namespace neume
