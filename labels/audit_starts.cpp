// Weighs three accounts of a sung label: it is in place, it belongs some way off, or it was not sung. The last two get
// log-odds against the first, whose weights come from a logistic regression on faults planted in the training songs of
// SSVD, PJS and MIR-ST500. A quarter of the moves there were of the onset alone, and the rest of the whole note.

#include <algorithm>
#include <cmath>

#include "base/grid.h"
#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "notes/estimators.h"

namespace neume {
namespace {

constexpr double kMoveStepS = 0.01;
constexpr int kLeastMoveSteps = 7, kMostMoveSteps = 17;
constexpr std::size_t kLabelsEachSide = 4;

double bell(double distance, double spread) { return std::exp(-0.5 * std::pow(distance / spread, 2)); }

double onset_probability(std::span<const Frame> frames, double time_s) {
  const double place = time_s / kFrameS;
  if (place < 0 || place + 1 >= static_cast<double>(frames.size())) return 0;
  const auto before = static_cast<std::size_t>(place);
  return std::lerp(frames[before].onset, frames[before + 1].onset, place - std::floor(place));
}

/// The mean of `value(frame)` over a stretch of time, with 0 past the ends of the recording.
template <typename Value>
double mean_during(std::span<const Frame> frames, double start_s, double length_s, const Value& value) {
  constexpr double kLongestS = 2;
  const double first = start_s / kFrameS + 0.5, count = std::clamp(length_s, 1e-3, kLongestS) / kFrameS;
  const auto index = [&](double place) {
    return static_cast<std::size_t>(std::clamp<double>(place, 0, frames.size()));
  };
  double sum = 0;
  for (std::size_t i = index(first); i < index(std::ceil(first + count)); ++i) {
    sum += value(frames[i]) * (std::min<double>(i + 1, first + count) - std::max<double>(i, first));
  }
  return sum / count;
}

/// The times of the clear peaks of the onset probability, placed between frames by a parabola.
std::vector<double> clear_onsets_s(std::span<const Frame> frames) {
  constexpr float kClear = 0.3F;
  const auto at = [&](std::ptrdiff_t i) { return i < 0 || i >= std::ssize(frames) ? 0.0F : frames[i].onset; };
  std::vector<double> times_s;
  for (std::ptrdiff_t i = 0; i < std::ssize(frames); ++i) {
    if (at(i) <= std::max({kClear, at(i - 2), at(i - 1)}) || at(i) < std::max(at(i + 1), at(i + 2))) continue;
    times_s.push_back((static_cast<double>(i) + parabola_peak(at(i - 1), at(i), at(i + 1))) * kFrameS);
  }
  return times_s;
}

/// From `time_s` to the nearest of `onsets_s`, if one is within `reach_s`.
std::optional<double> way_to_nearest(std::span<const double> onsets_s, double time_s, double reach_s) {
  const std::span near(std::ranges::lower_bound(onsets_s, time_s - reach_s),
                       std::ranges::upper_bound(onsets_s, time_s + reach_s));
  if (near.empty()) return std::nullopt;
  return std::ranges::min(near, {}, [&](double onset_s) { return std::abs(onset_s - time_s); }) - time_s;
}

/// How far apart the transcriber and the labels usually are. That is further in a full mix, where a fault then needs
/// more evidence.
double usual_error_s(std::span<const double> onsets_s, std::span<const Note> notes) {
  constexpr double kReachS = 0.19, kOfAPlainVoiceS = 0.015;
  constexpr std::size_t kFewestToJudgeBy = 8;
  std::vector<double> errors_s;
  for (const Note& note : notes) {
    if (const auto way_s = way_to_nearest(onsets_s, note.onset_s, kReachS)) errors_s.push_back(std::abs(*way_s));
  }
  return errors_s.size() < kFewestToJudgeBy ? kOfAPlainVoiceS : quantile(errors_s, 0.7);
}

/// What the frames and the neighbouring labels say of one label.
class LabelEvidence {
 public:
  LabelEvidence(std::span<const Frame> frames, std::span<const Note> notes, std::size_t index, double usual_error_s)
      : frames_(frames), note_(notes[index]), usual_error_s_(usual_error_s) {
    const std::size_t first = index - std::min(index, kLabelsEachSide);
    near_ = notes.subspan(first, std::min(notes.size(), index + kLabelsEachSide + 1) - first);
    for (const double away_s : {-0.02, 0.0, 0.02})
      onset_ = std::max(onset_, onset_probability(frames, note_.onset_s + away_s));
  }

  double log_odds_of_move(double move_s) const {
    const double more_overlap_s = std::min(0.1, overlap_s(move_s)) - std::min(0.1, overlap_s(0));
    double taken = 0;  // By another label.
    for (const Note& other : near_) {
      if (&other != &note_) taken = std::max(taken, bell(note_.onset_s + move_s - other.onset_s, 0.05));
    }
    return -3.9 + 2.8 * log_of(onset_probability(frames_, note_.onset_s + move_s)) - 2.2 * log_of(onset_) +
           2.2 * gain_at(note_.onset_s, move_s) + 1.8 * gain_at(note_.offset_s - edge_s(), move_s) -
           (more_overlap_s < 0 ? 62 : 21) * more_overlap_s - 4.6 * taken +
           1.5 * bell(move_s, 1.5 * usual_error_s_ + 0.02) - 69 * usual_error_s_;
  }

  /// `least_overlap_s` is the least that any move leaves.
  double log_odds_of_unsung(double least_overlap_s) const {
    const double length_s = length_of(note_), covered = std::min(1.0, overlap_s(0) / length_s);
    const auto voice = [](const Frame& frame) { return 1 - frame.silence; };
    // A note that is merely mispitched is kept.
    if (covered < 0.2 && mean_during(frames_, note_.onset_s, length_s, voice) > 0.5) return -HUGE_VAL;
    // A label that is there twice has no onset of its own the second time.
    const bool repeats = std::any_of(near_.data(), &note_, [&](const Note& other) {
      return note_.onset_s - other.onset_s < kOnsetToleranceS && octaves_between(other, note_);
    });
    return -4.7 - 2.9 * log_of(repeats ? 0 : onset_) - 7.5 * pitch_fit(note_.onset_s, length_s) + 4.4 * covered +
           4.0 * std::min(1.0, least_overlap_s / length_s) - 84 * usual_error_s_;
  }

  /// How long the note would overlap its neighbours if it were moved. One voice sings one note at a time.
  double overlap_s(double move_s) const {
    double total_s = 0;
    for (const Note& other : near_) {
      if (&other == &note_) continue;
      total_s += std::max(
          0.0, std::min(note_.offset_s + move_s, other.offset_s) - std::max(note_.onset_s + move_s, other.onset_s));
    }
    return total_s;
  }

 private:
  static double log_of(double probability) { return std::log(probability + 0.03); }

  /// How much of a stretch is sung on the label's pitch class.
  double pitch_fit(double start_s, double length_s) const {
    return mean_during(frames_, start_s, length_s, [&](const Frame& frame) {
      const double semitones = std::abs(std::remainder(frame.pitch_midi - note_.pitch_midi, 12));
      return frame.pitch_midi == 0 ? 0 : (1 - frame.silence) * std::clamp(1.5 - semitones, 0.0, 1.0);
    });
  }

  /// The length of the note's head, and of its tail.
  double edge_s() const { return std::min(0.12, length_of(note_)); }
  double gain_at(double start_s, double move_s) const {
    return pitch_fit(start_s + move_s, edge_s()) - pitch_fit(start_s, edge_s());
  }

  std::span<const Frame> frames_;
  const Note& note_;
  std::span<const Note> near_;  ///< It is among them.
  double usual_error_s_, onset_ = 0;
};

}  // namespace

std::vector<Verdict> judge_starts(std::span<const Frame> frames, std::span<const Note> notes) {
  const std::vector<double> onsets_s = clear_onsets_s(frames);
  const double error_s = usual_error_s(onsets_s, notes);
  std::vector<Verdict> verdicts(notes.size());
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const LabelEvidence evidence(frames, notes, i, error_s);
    double odds_of_moves = 0, best_odds = 0, move_s = 0, least_overlap_s = evidence.overlap_s(0);
    for (int steps = -kMostMoveSteps; steps <= kMostMoveSteps; ++steps) {
      if (std::abs(steps) < kLeastMoveSteps) continue;
      const double odds = std::exp(evidence.log_odds_of_move(steps * kMoveStepS));
      odds_of_moves += odds;
      if (odds > best_odds) best_odds = odds, move_s = steps * kMoveStepS;
      least_overlap_s = std::min(least_overlap_s, evidence.overlap_s(steps * kMoveStepS));
    }
    const double odds_of_unsung = std::exp(evidence.log_odds_of_unsung(least_overlap_s));
    if (odds_of_unsung > std::max(1.0, odds_of_moves)) {
      verdicts[i].start = Verdict::Start::kUnplayed;
    } else if (odds_of_moves > 1) {
      move_s += way_to_nearest(onsets_s, notes[i].onset_s + move_s, 3 * kMoveStepS).value_or(0);
      verdicts[i] = {Verdict::Start::kDeviated, move_s};
    }
  }
  return verdicts;
}

}  // namespace neume
