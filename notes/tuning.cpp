#include "notes/tuning.h"

#include <cmath>
#include <complex>
#include <numbers>

namespace neume {

void round_to_score(std::span<Note> notes) {
  constexpr double kTurn = 2 * std::numbers::pi;
  std::complex<double> sum;
  for (const Note& note : notes) sum += std::polar(note.offset_s - note.onset_s, kTurn * note.pitch_midi);
  const double tuning = std::arg(sum) / kTurn;
  for (Note& note : notes) note.pitch_midi = std::round(note.pitch_midi - tuning);
}

}  // namespace neume
