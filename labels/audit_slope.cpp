#include <algorithm>
#include <cmath>

#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "labels/partials.h"

namespace neume {
namespace {

/// What a note's two partials do around its onset.
struct Rise {
  float near_slope = 0;   ///< The steepest within 50 ms.
  float far_slope = 0;    ///< The steepest where the note may really start,
  double far_s = 0;       ///< which is this long after the label,
  double far_midi = 0;    ///< and is steepest in this partial.
  float peak = 0;         ///< The largest magnitude as the note starts.
  float slow_height = 0;  ///< How far the attack climbs, if it is slow.
  bool steeper_elsewhere = false;
};

/// How far the attack nearest the onset climbs, if it takes long to go from a tenth of that to nine tenths; else 0.
float slow_height(const Trace& trace, const Slopes& slopes, double pitch_midi) {
  // An attack of 150 ms takes 80 to 120 ms by this measure. The window draws every attack out, by more for low notes.
  const double slow_s = std::max(0.075, std::hypot(0.06, 0.44 * Spectrum::window_s(pitch_midi)));
  constexpr float kStillRising = 0.1F;
  const int steepest = slopes.steepest(-Slopes::kNear, Slopes::kFar);
  int first = steepest, last = steepest;
  while (first > -Slopes::kReach && slopes[first - 1] > kStillRising * slopes[steepest]) --first;
  while (last < Slopes::kReach && slopes[last + 1] > kStillRising * slopes[steepest]) ++last;
  if (first > Slopes::kNear) return 0;

  const auto attack = std::span(trace).subspan((first + Slopes::kReach) * Slopes::kStepFrames,
                                               (last - first + 2) * Slopes::kStepFrames + 1);
  const auto [low, high] = std::ranges::minmax(attack);
  const float height = high - low;
  const auto reaches = [&](float level) { return std::ranges::find_if(attack, [&](float x) { return x >= level; }); };
  const double taken_s =
      static_cast<double>(reaches(high - height / 10) - reaches(low + height / 10)) * Spectrum::kGridS;
  return taken_s >= slow_s && height > low ? height : 0;
}

Rise measure_rise(Spectrum& spectrum, const Note& note, std::optional<double> expected_move_s) {
  const double pitch = sharp_partial(note.pitch_midi);
  const Trace lower = read_trace(spectrum, pitch, note.onset_s), upper = read_trace(spectrum, pitch + 12, note.onset_s);
  const Slopes lower_slopes(lower), upper_slopes(upper);
  Slopes both = lower_slopes;
  both += upper_slopes;

  int first = -Slopes::kFar - 1, last = Slopes::kFar + 1;
  if (expected_move_s) {
    const auto expected = static_cast<int>(std::lround(*expected_move_s / Slopes::kStepS));
    first = std::max(-Slopes::kFar, expected - Slopes::kNear);
    last = std::min(Slopes::kFar, expected + Slopes::kNear);
  }
  const int far = both.steepest(first, last);
  const float near_slope = both.most(-Slopes::kNear, Slopes::kNear);
  // Where the estimates agree, the paper's reading counts too, so that nothing which it finds is missed.
  const bool steeper_elsewhere =
      both[far] > kAlpha * near_slope || (expected_move_s && deviates_by_paper(spectrum, note));
  constexpr double kAttackS = 2 * kOnsetToleranceS;
  // Below middle C the upper partial, with its shorter window, shows an attack better unless it is faint.
  const bool lower_leads = std::ranges::max(lower) >= (pitch < 60 ? 3 : 1) * std::ranges::max(upper);
  return {
      .near_slope = near_slope,
      .far_slope = both[far],
      .far_s = far * Slopes::kStepS,
      .far_midi = lower_slopes[far] >= upper_slopes[far] ? pitch : pitch + 12,
      .peak = std::max(trace_peak(lower, -kOnsetToleranceS, kAttackS), trace_peak(upper, -kOnsetToleranceS, kAttackS)),
      .slow_height =
          lower_leads ? slow_height(lower, lower_slopes, pitch) : slow_height(upper, upper_slopes, pitch + 12),
      .steeper_elsewhere = steeper_elsewhere};
}

/// Whether another label starts at that time with a partial in the bin that rose, and so accounts for it.
bool another_explains(std::span<const Note> notes, const Note& note, const Rise& rise) {
  return std::ranges::any_of(
      starting_within(notes, note.onset_s + rise.far_s, kOnsetToleranceS), [&](const Note& other) {
        const auto is_in_bin = [&](double semitones) {
          return std::abs(other.pitch_midi + semitones - rise.far_midi) < 0.5;
        };
        return &other != &note && std::ranges::any_of(std::array{0.0, 12.0, 19.02, 24.0}, is_in_bin);
      });
}

}  // namespace

std::vector<Verdict> judge_by_slope(AudioReader& reader, std::span<const Note> notes,
                                    std::span<const Opinion> opinions) {
  std::vector<Rise> rises(notes.size());
  const Levels levels = scan_notes(reader, notes, [&](Spectrum& spectrum, std::size_t i) {
    rises[i] = measure_rise(spectrum, notes[i], opinions.empty() ? std::nullopt : opinions[i].move_s);
  });
  // As shares of the median note. Read this finely, a decaying partial still ripples, so no slope is ever quite zero.
  const float ripple = 0.006F * levels.note, clear_slope = 0.05F * levels.note, clear_height = 0.1F * levels.note;
  const float noise = std::clamp(3 * levels.quiet, 0.02F * levels.note, 0.1F * levels.note);

  std::vector<Verdict> verdicts(notes.size());
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const Rise& rise = rises[i];
    std::optional<double> move_s;
    if (!opinions.empty()) {
      move_s = opinions[i].move_s;
    } else if (rise.far_slope > clear_slope && !another_explains(notes, notes[i], rise)) {
      move_s = rise.far_s;
    }
    const bool heard = !opinions.empty() && opinions[i].heard;
    if (move_s && rise.steeper_elsewhere) {
      verdicts[i] = {Verdict::Start::kDeviated, *move_s};
    } else if (!heard && !move_s && (rise.near_slope <= ripple || rise.peak <= noise)) {
      verdicts[i].start = Verdict::Start::kUnplayed;
    } else if (rise.slow_height > clear_height) {
      verdicts[i].start = Verdict::Start::kSlow;
    }
  }
  return verdicts;
}

}  // namespace neume
