#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace neume {

struct Row {
  std::size_t line = 0;  ///< Where it starts, from 1.
  std::string_view text;
  std::vector<std::string> fields;  ///< Without their quotes or the space around them, and with no blank ones last.
};

/// Splits text into rows of fields, with quotes as in CSV and any kind of line ending.
class RowReader {
 public:
  /// A `separator` of ' ' stands for any run of spaces and tabs. Only with ',' or ';' may a field span lines.
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Moves to the next row that is not blank, or returns false.
  bool next(Row& row);

 private:
  void skip_space();
  void read_quoted(std::string& field);
  std::string read_field();

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

/// Between double quotes, with those in it doubled.
std::string in_csv_quotes(std::string_view text);

/// The fields of a single row.
std::vector<std::string> split_row(std::string_view text, char separator);

}  // namespace neume
