#include "labels/partials.h"

#include <algorithm>
#include <cmath>

#include "labels/matching.h"

namespace neume {

double sharp_partial(double pitch_midi) {
  return pitch_midi + 12 * std::max(0.0, std::ceil((kLowestSharpMidi - 0.5 - pitch_midi) / 12));
}

Trace read_trace(Spectrum& spectrum, double pitch_midi, double onset_s) {
  Trace trace;
  spectrum.read(pitch_midi, onset_s - kTraceReach * Spectrum::kGridS, Spectrum::kGridS, trace);
  return trace;
}

Slopes::Slopes(const Trace& trace) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const auto frames = std::span(trace).subspan(i * kStepFrames, 2 * kStepFrames + 1);
    const auto lowest = std::ranges::min_element(frames);
    values_[i] = *std::max_element(lowest, frames.end()) - *lowest;
  }
}

int Slopes::steepest(int first, int last) const {
  const auto onset = values_.begin() + kReach;
  return static_cast<int>(std::max_element(onset + first, onset + last + 1) - onset);
}

Slopes& Slopes::operator+=(const Slopes& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus());
  return *this;
}

float trace_peak(const Trace& trace, double first_s, double last_s) {
  const auto at = [&](double time_s) { return trace.begin() + kTraceReach + std::lround(time_s / Spectrum::kGridS); };
  return *std::max_element(at(first_s), at(last_s) + 1);
}

Levels scan_notes(AudioReader& reader, std::span<const Note> notes,
                  const std::function<void(Spectrum&, std::size_t)>& visit) {
  // A rest is read near its end, where the sound before it has decayed the most.
  constexpr double kShortestRestS = 0.4, kBeforeRestEndS = 0.2, kIntoNoteS = 0.06;
  Spectrum spectrum;
  const auto magnitude = [&](double pitch_midi, double time_s) {
    float value = 0;
    spectrum.read(pitch_midi, time_s, 0, {&value, 1});
    return value;
  };
  std::vector<double> peaks, rests;
  std::size_t next = 0;
  double busy_until_s = 0;
  spectrum.scan(reader, [&] {
    for (; next < notes.size() && notes[next].onset_s < spectrum.end_s(); ++next) {
      const Note& note = notes[next];
      if (note.onset_s - busy_until_s >= kShortestRestS) {
        for (int pitch = 48; pitch <= 96; pitch += 4) rests.push_back(magnitude(pitch, note.onset_s - kBeforeRestEndS));
      }
      busy_until_s = std::max(busy_until_s, note.offset_s);
      const double partial = sharp_partial(note.pitch_midi), time_s = note.onset_s + kIntoNoteS;
      peaks.push_back(std::max(magnitude(partial, time_s), magnitude(partial + 12, time_s)));
      visit(spectrum, next);
    }
  });
  return {static_cast<float>(quantile(peaks, 0.5)), static_cast<float>(quantile(rests, 0.5))};
}

}  // namespace neume
