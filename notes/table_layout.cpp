#include "notes/table_layout.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "notes/columns.h"
#include "notes/delimited.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr std::string_view kSeparators = "\t;,| ";
constexpr std::size_t kSampleRows = 200;

bool is_number(const std::string& field) { return parse_number(field).has_value(); }

/// Counts no further than a note needs.
std::size_t count_numbers(const Row& row, std::size_t values) {
  if (is_comment(row)) return 0;
  return std::min<std::size_t>(std::ranges::count_if(row.fields, is_number), values);
}

std::vector<Row> first_rows(std::string_view text, char separator) {
  std::vector<Row> rows;
  RowReader reader(text, separator);
  for (Row row; rows.size() < kSampleRows && reader.next(row);) rows.push_back(row);
  return rows;
}

/// The separator that gives the most whole notes, and then the most numbers.
char find_separator(std::string_view text, std::size_t values) {
  return std::ranges::max(kSeparators, {}, [&](char separator) {
    std::pair<std::size_t, std::size_t> found;
    for (const Row& row : first_rows(text, separator)) {
      const std::size_t numbers = count_numbers(row, values);
      found.first += numbers == values;
      found.second += numbers;
    }
    return found;
  });
}

/// Splits at spaces, keeping units with their names: "onset (s)".
std::vector<std::string> split_header(std::string_view text, char separator) {
  text = trimmed(text);
  if (text.starts_with('#') && separator == ' ') text.remove_prefix(1);
  std::vector<std::string> names;
  for (std::string& field : split_row(text, separator)) {
    if (separator == ' ' && !names.empty() && (field.starts_with('(') || field.starts_with('['))) {
      names.back() += field;
    } else {
      names.push_back(std::move(field));
    }
  }
  return names;
}

/// Takes the last row that names the most of a note's values. Some files separate it differently from the notes.
void find_header(std::span<const Row> preamble, std::size_t values, TableLayout& layout) {
  std::size_t most = 0;
  for (const Row& row : preamble) {
    const auto consider = [&](std::vector<std::string> names, std::size_t least) {
      const std::size_t known = std::min(Columns::count_known(names), values);
      if (names.size() < values || known < std::max(least, most)) return;
      most = known;
      layout.header = std::move(names);
      layout.preamble_line = row.line;
    };
    for (const char other : kSeparators) consider(split_header(row.text, other), values);
    if (layout.separator != ' ') {
      consider(row.fields, 1);
    } else {
      consider(split_header(row.text, ' '), 2);
    }
  }
}

/// A note with one bad value is not a title.
bool is_title(const Row& row, std::size_t values) {
  const auto fields = std::span(row.fields).first(std::min(row.fields.size(), values));
  const std::size_t numbers = std::ranges::count_if(fields, is_number);
  return is_comment(row) || (!is_number(fields[0]) && numbers + 1 < values);
}

}  // namespace

bool is_comment(const Row& row) {
  const std::string& first = row.fields.front();
  if (!first.starts_with('#')) return false;
  const bool error_code = first.size() > 1 && (first[1] == '#' || (first[1] >= 'A' && first[1] <= 'Z'));
  return !error_code || std::ranges::none_of(row.fields | std::views::take(2), is_number);
}

TableLayout find_layout(std::string_view text, std::size_t values) {
  TableLayout layout{.separator = find_separator(text, values)};
  std::vector<Row> preamble = first_rows(text, layout.separator);
  preamble.erase(std::ranges::find(preamble, values, [&](const Row& row) { return count_numbers(row, values); }),
                 preamble.end());
  find_header(preamble, values, layout);
  if (!layout.header.empty()) return layout;
  for (const Row& row : preamble) {
    if (!is_title(row, values)) break;
    layout.preamble_line = row.line;
  }
  return layout;
}

}  // namespace neume
