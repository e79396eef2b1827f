#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "notes/delimited.h"

namespace neume {

/// How a table of notes was saved.
struct TableLayout {
  char separator = '\t';            ///< As `RowReader` takes it.
  std::vector<std::string> header;  ///< Empty if there is none.
  std::size_t preamble_line = 0;    ///< The header's line, or else the last title's, or else 0. Notes come after it.
};

/// A row that starts with '#', unless it is a note whose first cell is a spreadsheet's error, such as "#REF!".
bool is_comment(const Row& row);

/// Works the layout out from the first rows. A note has at least so many `values`.
TableLayout find_layout(std::string_view text, std::size_t values = 3);

}  // namespace neume
