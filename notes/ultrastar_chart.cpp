#include "notes/ultrastar_chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/failures.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr std::string_view kChartSpace = " \t";
constexpr int kChartVoices = 9;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kChartSpace), text.size()));
}

std::int64_t take_whole_number(std::string_view& text, std::string_view name) {
  text = without_indent(text);
  const std::string_view word = text.substr(0, text.find_first_of(kChartSpace));
  text.remove_prefix(word.size());
  const double number = parse_number(word).value_or(0.5);
  if (number != std::floor(number) || std::abs(number) > 1e9)
    fail("the {}, {}, is not a whole number", name, in_quotes(word));
  return static_cast<std::int64_t>(number);
}

ChartNote parse_chart_note(std::string_view line) {
  std::string_view rest = without_indent(line);
  ChartNote note{.line = line, .kind = rest[0]};
  rest.remove_prefix(1);
  note.beat = take_whole_number(rest, "start");
  note.beats = take_whole_number(rest, "length");
  note.pitch = take_whole_number(rest, "pitch");
  if (note.beats < 0) fail("the length, {}, is negative", note.beats);
  note.text = rest.substr(rest.empty() ? 0 : 1);
  return note;
}

}  // namespace

bool is_ultrastar(std::string_view text) {
  bool has_header = false;
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (line.empty()) continue;
    if (line[0] != '#') {
      const bool spaced = line.find_first_of(kChartSpace) == 1;
      return has_header &&
             (line == "E" || (line[0] == 'P' && line.size() <= 3) || (spaced && line.find_first_of(":*FRG-") == 0));
    }
    has_header = has_header || line.contains(':');
  }
  return false;
}

bool spaces_words(std::string_view text) {
  return !text.empty() && (static_cast<unsigned char>(text[0]) < 0xE3 || static_cast<unsigned char>(text[0]) > 0xE9);
}

std::string_view Chart::header(const std::string& lower_case_key) const {
  const auto found = headers.find(lower_case_key);
  return found == headers.end() ? std::string_view() : found->second;
}

Chart::Chart(std::string_view text) {
  std::array<std::int64_t, kChartVoices> origins{};
  int voice = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    std::string_view rest = trimmed(line);
    if (rest.empty()) continue;
    if (rest == "E") break;
    at_line(number, [&] {
      const char kind = rest[0];
      rest.remove_prefix(1);
      if ((kind == '-' || kind == 'P') && !notes.empty()) notes.back().ends_phrase = true;
      if (kind == '#') {
        const std::size_t colon = rest.find(':');
        if (colon != std::string_view::npos)
          headers[lower_case(trimmed(rest.substr(0, colon)))] = trimmed(rest.substr(colon + 1));
      } else if (kind == 'P') {
        voice = static_cast<int>(take_whole_number(rest, "voice")) - 1;
        if (voice < 0 || voice >= kChartVoices) fail("the voice is {}; use P1 to P9", voice + 1);
      } else if (kind != '-') {
        ChartNote& note = notes.emplace_back(parse_chart_note(line));
        note.line_number = number, note.voice = voice, note.origin = origins[voice];
      } else if (lower_case(header("relative")) == "yes") {
        const std::int64_t end = take_whole_number(rest, "phrase's end");
        origins[voice] += rest.empty() ? end : take_whole_number(rest, "next phrase's start");
      }
    });
  }

  const std::string_view version = header("version");
  const std::string_view major = version.substr(0, version.find('.'));
  if (!version.empty() && major != "0" && major != "1" && major != "2") {
    fail("#VERSION is {}; UltraStar charts up to version 2 can be read", in_quotes(version));
  }
  const auto bpm = parse_number(header("bpm")), gap_ms = header("gap").empty() ? 0 : parse_number(header("gap"));
  if (!bpm || *bpm < 1 || *bpm > 1e6) fail("#BPM is {}, where a number from 1 up is needed", in_quotes(header("bpm")));
  if (!gap_ms || std::abs(*gap_ms) > 1e9) fail("#GAP is {}, where milliseconds are needed", in_quotes(header("gap")));
  beat_s = 60 / *bpm / (major == "2" ? 1 : 4);
  gap_s = *gap_ms / 1000;
}

}  // namespace neume
