#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "neume/note.h"

/// Text in note files and reports. Nothing here depends on the locale.
namespace neume {

std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);

/// A finite number with a decimal point or a decimal comma, and nothing else but space.
std::optional<double> parse_number(std::string_view text);

/// A user's text with its control characters made into spaces, so that it keeps to one line.
std::string on_one_line(std::string_view text);

/// A user's text for a message: on one line, cut if long, between single quotes.
std::string in_quotes(std::string_view text);

/// At most `decimals` decimals, with no trailing zeros.
std::string format_number(double value, int decimals);

/// Onset, offset and pitch. Times are rounded to microseconds, but never so that the note has no length.
std::string format_note(const Note& note, std::string_view separator);

}  // namespace neume
