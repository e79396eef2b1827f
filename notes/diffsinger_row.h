#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace neume {

/// A word or a note of a DiffSinger row. Times are in microseconds, so that lengths add up exactly.
struct RowSpan {
  std::int64_t start_us = 0, end_us = 0;
  std::string text;  ///< A word's phonemes, or a note's name.
  bool rest = false;
};

/// One clip of DiffSinger's transcriptions.csv. Its functions throw an `Error` if columns disagree.
struct DiffSingerRow {
  std::span<const std::string> header, fields;

  /// Letter case is ignored.
  std::optional<std::size_t> column(std::string_view name) const;
  /// Empty if there is no such column.
  std::string_view field(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;

  /// The groups that `ph_num` makes of the phonemes; none without it.
  std::vector<RowSpan> words() const;
  /// By `note_dur`; none without it.
  std::vector<RowSpan> notes() const;
  /// The words, cut where notes start inside them; or else the notes. A piece that starts no word has no text.
  std::vector<RowSpan> pieces() const;
};

/// Whether this label stands for silence or a breath.
bool is_pause_label(std::string_view label);

}  // namespace neume
