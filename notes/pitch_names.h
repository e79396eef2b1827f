#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace neume {

/// Such as "C4", "F#3" or "A4-12", which is 12 cents flat.
std::string pitch_name(double pitch_midi);

/// The MIDI number of such a name. It may have flats, as "Bb3" does.
std::optional<double> parse_pitch_name(std::string_view name);

/// Takes a letter from A to G, in either case, and any sharps or flats off the front of `text`. Returns that pitch's
/// place among the fifths, where C is 0 and G is 1.
std::optional<int> take_pitch_class(std::string_view& text);

}  // namespace neume
