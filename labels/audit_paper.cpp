#include <algorithm>
#include <cmath>

#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "labels/partials.h"

namespace neume {
namespace {

/// A bin as Gong's program saw it. That computed each octave only once a window, at fixed times, and drew straight
/// lines between: 74 ms apart around middle C, and 148 ms apart an octave lower. Which notes it listed depends on those
/// times.
Trace read_coarse_trace(Spectrum& spectrum, double pitch_midi, double onset_s) {
  constexpr double kTopBinMidi = 129.75;
  // It padded the recording, and did not take the second padding off its times.
  constexpr double kOriginS = -131072.0 / 44100, kDelayS = 500.0 / 44100;
  const auto hop = static_cast<int>(std::exp2(std::max(0.0, std::floor((kTopBinMidi - pitch_midi) / 12))));
  const double first_frame = std::floor((onset_s - kOriginS) / Spectrum::kGridS) + 1 - kTraceReach;
  const double first_node = std::floor(first_frame / hop) * hop;
  Trace trace;
  std::vector<float> nodes(trace.size() / hop + 3);
  spectrum.read(pitch_midi, kOriginS + first_node * Spectrum::kGridS - kDelayS, hop * Spectrum::kGridS, nodes);
  for (std::size_t i = 0; i < trace.size(); ++i) {
    const std::size_t frame = static_cast<std::size_t>(first_frame - first_node) + i;
    trace[i] = std::lerp(nodes[frame / hop], nodes[frame / hop + 1], static_cast<float>(frame % hop) / hop);
  }
  return trace;
}

/// The extremes over the two bins of the fundamental and the two of the second harmonic.
struct CoarseRise {
  float near_slope = 0, wider_slope = 0, far_slope = 0, peak = 0;
  double far_s = 0;
  bool steady = true;  ///< Whether both bins of the fundamental keep rising for long.

  bool deviates() const { return far_slope > kAlpha * near_slope; }
};

CoarseRise measure_coarse_rise(Spectrum& spectrum, const Note& note) {
  constexpr float kDelta = 0.5F;
  constexpr int kSteadySlopes = 10;
  // Its "50 ms each side" is lopsided, and one slope longer for unplayed notes.
  constexpr int kNearFirst = -6, kNearLast = 3;
  CoarseRise rise;
  for (const double semitones : {-0.25, 0.25, 11.75, 12.25}) {
    const Trace trace = read_coarse_trace(spectrum, note.pitch_midi + semitones, note.onset_s);
    const Slopes slopes(trace);
    const int far = slopes.steepest(-Slopes::kFar, Slopes::kFar);
    if (slopes[far] > rise.far_slope) rise.far_s = far * Slopes::kStepS;
    rise.far_slope = std::max(rise.far_slope, slopes[far]);
    rise.near_slope = std::max(rise.near_slope, slopes.most(kNearFirst, kNearLast));
    rise.wider_slope = std::max(rise.wider_slope, slopes.most(kNearFirst, kNearLast + 1));
    rise.peak = std::max(rise.peak, trace_peak(trace, -kOnsetToleranceS, kOnsetToleranceS));
    if (semitones > 1) continue;
    int steep = 0;
    for (int step = -Slopes::kFar; step <= Slopes::kFar; ++step) steep += slopes[step] >= kDelta * slopes[far];
    rise.steady = rise.steady && steep >= kSteadySlopes;
  }
  return rise;
}

}  // namespace

bool deviates_by_paper(Spectrum& spectrum, const Note& note) {
  return note.pitch_midi >= kLowestSharpMidi && measure_coarse_rise(spectrum, note).deviates();
}

std::vector<Verdict> judge_by_paper(AudioReader& reader, std::span<const Note> notes, std::span<const Opinion> opinions,
                                    double gamma) {
  std::vector<CoarseRise> rises(notes.size());
  const Levels levels = scan_notes(reader, notes, [&](Spectrum& spectrum, std::size_t i) {
    if (notes[i].pitch_midi >= kLowestSharpMidi) rises[i] = measure_coarse_rise(spectrum, notes[i]);
  });
  std::vector<Verdict> verdicts(notes.size());
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (notes[i].pitch_midi < kLowestSharpMidi) continue;
    const CoarseRise& rise = rises[i];
    const auto move_s = opinions.empty() ? std::optional(rise.far_s) : opinions[i].move_s;
    if (move_s && rise.deviates()) {
      verdicts[i] = {Verdict::Start::kDeviated, *move_s};
    } else if (rise.wider_slope == 0 || rise.peak <= levels.quiet) {
      verdicts[i].start = Verdict::Start::kUnplayed;
    } else if (rise.steady && rise.far_slope <= gamma) {
      verdicts[i].start = Verdict::Start::kSlow;
    }
  }
  return verdicts;
}

}  // namespace neume
