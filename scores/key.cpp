#include "scores/key.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "scores/modulo.h"

namespace neume {
namespace {

constexpr std::string_view kLettersByFifths = "FCGDAEB";

/// Roughly what percentage of a melody lies on each semitone above the tonic.
constexpr std::array<double, 12> kMajorShares{20, 0.3, 16, 0.4, 19, 8, 0.6, 19, 0.4, 10.5, 0.6, 5.2};
constexpr std::array<double, 12> kMinorShares{20, 0.4, 11, 17, 0.4, 14, 0.4, 19, 4.8, 1, 10, 2};
/// For how many seconds of singing it counts to end on the tonic.
constexpr double kEndingS = 0.7;

/// The place among the fifths, from `lowest` on, of a pitch class.
int fifths_of(int pitch, int lowest) { return lowest + modulo(7 * pitch - lowest, 12); }

int alter_of(int fifths) { return static_cast<int>(floor_to(fifths + 1, 7) / 7); }

Key key_on(int tonic, bool minor) { return {fifths_of(tonic + (minor ? 3 : 0), minor ? -6 : -5), minor}; }

}  // namespace

Key find_key(std::span<const Note> notes) {
  if (notes.empty()) return {};
  std::array<double, 12> seconds{};
  for (const Note& note : notes) {
    seconds[modulo(std::lround(note.pitch_midi), 12)] += std::min(1.0, note.offset_s - note.onset_s);
  }
  Key best;
  double best_fit = -std::numeric_limits<double>::infinity();
  for (const bool minor : {false, true}) {
    for (int tonic = 0; tonic < 12; ++tonic) {
      const Key key = key_on(tonic, minor);
      double fit = modulo(std::lround(notes.back().pitch_midi), 12) == tonic ? kEndingS : 0;
      fit -= 0.01 * std::abs(key.fifths);
      for (int i = 0; i < 12; ++i)
        fit += seconds[(tonic + i) % 12] * std::log((minor ? kMinorShares : kMajorShares)[i]);
      if (fit > best_fit) best = key, best_fit = fit;
    }
  }
  return best;
}

Key transposed(Key key, int semitones) {
  return semitones % 12 == 0 ? key : key_on(7 * key.fifths + (key.minor ? 9 : 0) + semitones, key.minor);
}

Spelling spell(int pitch_midi, Key key, int next_pitch_midi) {
  // The scale is the seven fifths from one below the signature's. Minor adds a raised sixth and seventh.
  int fifths = fifths_of(pitch_midi, key.fifths + (key.minor ? -2 : -3));
  const int degree = fifths - key.fifths;
  const bool in_key = (degree >= -1 && degree <= 5) || (key.minor && (degree == 6 || degree == 8));
  if (!in_key) {
    if (next_pitch_midi == pitch_midi + 1 && degree < 0) fifths += 12;
    if (next_pitch_midi == pitch_midi - 1 && degree > 6) fifths -= 12;
    if (std::abs(alter_of(fifths)) > 1) fifths -= fifths > 0 ? 12 : -12;
  }
  const int alter = alter_of(fifths);
  return {kLettersByFifths[modulo(fifths + 1, 7)], alter, static_cast<int>(floor_to(pitch_midi - alter, 12) / 12) - 1};
}

int letter_fifths(char letter) { return static_cast<int>(kLettersByFifths.find(letter)) - 1; }

int signature_alter(char letter, Key key) {
  return static_cast<int>(floor_to(key.fifths + 5 - letter_fifths(letter), 7) / 7);
}

}  // namespace neume
