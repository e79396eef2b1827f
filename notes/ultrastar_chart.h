#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace neume {

/// UltraStar counts semitones from middle C.
inline constexpr int kChartMiddleC = 60;

/// A note line of an UltraStar chart. Its views are of the chart's text.
struct ChartNote {
  std::size_t line_number = 0;
  std::string_view line;  ///< Without its ending.
  std::string_view text;  ///< With any space around it, which parts words.
  char kind = ':';
  std::int64_t beat = 0, beats = 0, pitch = 0;
  std::int64_t origin = 0;  ///< In a relative chart, the beat that `beat` counts from.
  int voice = 0;
  bool ends_phrase = false;

  /// Rap and freestyle notes have no pitch.
  bool is_sung() const { return (kind == ':' || kind == '*') && beats > 0; }
};

struct Chart {
  /// Throws an `Error` that gives the line.
  explicit Chart(std::string_view text);

  double seconds(std::int64_t beat) const { return gap_s + static_cast<double>(beat) * beat_s; }
  std::string_view header(const std::string& lower_case_key) const;

  std::map<std::string, std::string_view> headers;
  std::vector<ChartNote> notes;
  double beat_s = 0, gap_s = 0;
};

/// Whether text with this first character is of a script that puts spaces between words, as Chinese and Japanese do
/// not.
bool spaces_words(std::string_view text);

}  // namespace neume
