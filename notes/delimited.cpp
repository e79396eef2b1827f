#include "notes/delimited.h"

#include <algorithm>
#include <utility>

#include "notes/text.h"

namespace neume {

void RowReader::skip_space() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(separator_ == '\t' ? " " : " \t"), rest_.size()));
}

/// Takes nothing unless the opening quote has a closing one.
void RowReader::read_quoted(std::string& field) {
  const std::string_view stops = separator_ == ',' || separator_ == ';' ? "\"" : "\"\r\n";
  std::string text;
  for (std::size_t start = 1;;) {
    const std::size_t stop = rest_.find_first_of(stops, start);
    if (stop == std::string_view::npos || rest_[stop] != '"') return;
    text += rest_.substr(start, stop - start);
    if (!rest_.substr(stop + 1).starts_with('"')) {
      rest_.remove_prefix(stop + 1);
      line_ += std::ranges::count(text, '\n');
      field = std::move(text);
      return;
    }
    text += '"';
    start = stop + 2;
  }
}

std::string RowReader::read_field() {
  std::string field;
  skip_space();
  if (rest_.starts_with('"')) read_quoted(field);
  const auto ends_field = [&](char c) {
    return c == separator_ || c == '\r' || c == '\n' || (c == '\t' && separator_ == ' ');
  };
  const std::size_t size = std::ranges::find_if(rest_, ends_field) - rest_.begin();
  field += trimmed(rest_.substr(0, size));
  rest_.remove_prefix(size);
  return field;
}

bool RowReader::next(Row& row) {
  row.fields.clear();
  while (row.fields.empty() && !rest_.empty()) {
    const std::string_view start = rest_;
    row.line = line_;
    for (;;) {
      row.fields.push_back(read_field());
      if (rest_.empty() || rest_.front() == '\r' || rest_.front() == '\n') break;
      rest_.remove_prefix(1);
    }
    row.text = start.substr(0, start.size() - rest_.size());
    if (rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.starts_with('\n')) rest_.remove_prefix(1);
    ++line_;
    while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  }
  return !row.fields.empty();
}

std::string in_csv_quotes(std::string_view text) {
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::vector<std::string> split_row(std::string_view text, char separator) {
  Row row;
  RowReader(text, separator).next(row);
  return std::move(row.fields);
}

}  // namespace neume
