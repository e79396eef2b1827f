#include "notes/pitch_names.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "notes/text.h"
#include "scores/key.h"
#include "scores/modulo.h"

namespace neume {

std::string pitch_name(double pitch_midi) {
  constexpr std::array kClasses{"C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"};
  const long whole = std::lround(pitch_midi), cents = std::lround(100 * (pitch_midi - static_cast<double>(whole)));
  return fmt::format("{}{}{}", kClasses.at(whole % 12), whole / 12 - 1, cents == 0 ? "" : fmt::format("{:+}", cents));
}

std::optional<int> take_pitch_class(std::string_view& text) {
  constexpr std::array<std::pair<std::string_view, int>, 4> kSigns{{{"#", 7}, {"♯", 7}, {"b", -7}, {"♭", -7}}};
  const std::string letter = lower_case(text.substr(0, 1));
  if (letter < "a" || letter > "g") return std::nullopt;
  int fifths = letter_fifths(static_cast<char>(letter[0] - 'a' + 'A'));
  text.remove_prefix(1);
  for (const auto& [sign, change] : kSigns) {
    for (int i = 0; i < 2 && text.starts_with(sign); ++i, text.remove_prefix(sign.size())) fifths += change;
  }
  return fifths;
}

std::optional<double> parse_pitch_name(std::string_view name) {
  const auto fifths = take_pitch_class(name);
  const std::size_t digits = name.starts_with("-1") ? 2 : 1;
  const auto octave = parse_number(name.substr(0, digits));
  if (!fifths || !octave) return std::nullopt;
  name.remove_prefix(digits);
  const auto cents = name.empty() ? 0 : name.find_first_of("+-") == 0 ? parse_number(name) : std::nullopt;
  if (!cents) return std::nullopt;
  const int natural = modulo(*fifths + 1, 7) - 1, sharps = (*fifths - natural) / 7;
  return 12 * (*octave + 1) + modulo(7 * natural, 12) + sharps + *cents / 100;
}

}  // namespace neume
