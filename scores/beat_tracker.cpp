#include "scores/beat_tracker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "scores/modulo.h"

namespace neume {
namespace {

enum Place { kOnBeat, kOnEighth, kOnSixteenth, kOnTriplet, kPlaces, kNowhere = kPlaces };
using PerPlace = std::array<double, kPlaces>;
using Lattice = std::array<Place, kBeatParts>;

constexpr Lattice kSimpleBeat{kOnBeat,   kNowhere, kNowhere,   kOnSixteenth, kOnTriplet, kNowhere,
                              kOnEighth, kNowhere, kOnTriplet, kOnSixteenth, kNowhere,   kNowhere};
constexpr Lattice kCompoundBeat{kOnBeat,      kNowhere, kOnSixteenth, kNowhere, kOnEighth,    kNowhere,
                                kOnSixteenth, kNowhere, kOnEighth,    kNowhere, kOnSixteenth, kNowhere};

/// The share of onsets at each kind of place in songs at large, and for how many of a song's own notes that counts.
constexpr PerPlace kUsualShare{0.55, 0.32, 0.12, 0.01};
constexpr double kUsualNotes = 6, kUsualWeight = 0.1;
/// How many beats a note at each kind of place tends to last.
constexpr PerPlace kUsualBeats{1.0, 0.7, 0.45, 0.4};
/// How often a note is exactly as long as the last; how often an onset is no note; and how often it is far out.
constexpr double kRepeatOdds = 0.2, kStrayOdds = 0.02, kFarOdds = 0.02;
constexpr double kOnsetErrorS = 0.03, kFarErrorS = 0.12, kZeroErrorS = 0.012;
constexpr std::size_t kBeamWidth = 10;
/// A path is dropped when its beat is this many times longer or shorter than the model's.
constexpr double kWidestDrift = 1.5;

constexpr double squared(double value) { return value * value; }

double log_normal(double miss, double variance) {
  return -0.5 * (squared(miss) / variance + std::log(2 * std::numbers::pi * variance));
}

struct Path {
  double log_odds = 0;
  TrackedOnset last;
  double time_variance = 0, covariance = 0, beat_variance = 0;
  std::int64_t last_step = 0;
  PerPlace counts{};
  int parent = -1;  ///< In the history.
  bool moved = true;
};

/// The odds of a note's length, given where it starts.
class RhythmOdds {
 public:
  explicit RhythmOdds(const Lattice& lattice) : lattice_(lattice) {
    for (int from = 0; from < kBeatParts; ++from) {
      if (place(from) == kNowhere) continue;
      ++slots_[place(from)];
      for (int step = 1; step < 32 * kBeatParts; ++step) {
        if (place(from + step) != kNowhere) totals_[from][place(from + step)] += length_weight(from, step);
      }
    }
  }

  Place place(std::int64_t parts) const { return lattice_[modulo(parts, kBeatParts)]; }

  /// For each slot of a kind, by the notes so far.
  PerPlace shares(const PerPlace& counts) const {
    const double notes = counts[0] + counts[1] + counts[2] + counts[3] + kUsualNotes;
    PerPlace shares{};
    for (int kind = 0; kind < kPlaces; ++kind) {
      const double own = (counts[kind] + kUsualNotes * kUsualShare[kind]) / notes;
      shares[kind] = std::lerp(own, kUsualShare[kind], kUsualWeight) / std::max(slots_[kind], 1.0);
    }
    return shares;
  }

  double of(const Path& path, const PerPlace& shares, std::int64_t step) const {
    const int from = modulo(path.last.parts, kBeatParts);
    double total = 0;
    for (int kind = 0; kind < kPlaces; ++kind) total += shares[kind] * totals_[from][kind];
    const double fresh = shares[place(from + step)] * length_weight(from, step) / total;
    return (1 - kRepeatOdds) * fresh + (step == path.last_step ? kRepeatOdds : 0);
  }

 private:
  double length_weight(int from, std::int64_t step) const {
    const Place start = place(from), end = place(from + step);
    const bool mixed = (start == kOnTriplet) != (end == kOnTriplet) && start != kOnBeat && end != kOnBeat;
    return (mixed ? 0.02 : 1) / (1 + squared(static_cast<double>(step) / kBeatParts / kUsualBeats[start]));
  }

  const Lattice& lattice_;
  PerPlace slots_{};
  std::array<PerPlace, kBeatParts> totals_{};
};

/// The Kalman filter's step: the next onset lies `step` parts on, and was heard at `onset_s`.
Path advanced(Path path, std::int64_t step, double onset_s, const BeatModel& model) {
  const double beats = static_cast<double>(step) / kBeatParts, seconds = beats * path.last.beat_s;
  const double drift = squared(model.drift * path.last.beat_s) * seconds;
  path.time_variance +=
      2 * beats * path.covariance + squared(beats) * (path.beat_variance + drift / 3) + squared(model.slip_s) * seconds;
  path.covariance += beats * (path.beat_variance + drift / 2);
  path.beat_variance += drift;

  const double miss = onset_s - path.last.time_s - seconds;
  double variance = path.time_variance + squared(kOnsetErrorS);
  const double near = log_normal(miss, variance);
  const double far = std::log(kFarOdds) + log_normal(miss, variance + squared(kFarErrorS));
  if (far > near) {
    variance += squared(kFarErrorS);
    if (model.slip_s > 0) path.time_variance += squared(kFarErrorS);  // A breath moves all that follows.
  }
  const double time_gain = path.time_variance / variance, beat_gain = path.covariance / variance;
  path.log_odds += std::max(near, far);
  path.last = {path.last.parts + step, path.last.time_s + seconds + time_gain * miss,
               path.last.beat_s + beat_gain * miss, onset_s};
  path.beat_variance -= beat_gain * path.covariance;
  path.covariance *= 1 - time_gain;
  path.time_variance *= 1 - time_gain;
  path.last_step = step;
  path.moved = true;
  return path;
}

std::vector<Path> first_paths(double onset_s, const BeatModel& model, const RhythmOdds& odds) {
  std::vector<Path> paths;
  const PerPlace shares = odds.shares({});
  for (int parts = 0; parts < kBeatParts; ++parts) {
    if (odds.place(parts) == kNowhere) continue;
    Path path{.log_odds = std::log(shares[odds.place(parts)]),
              .last = {parts, onset_s, model.beat_s, onset_s},
              .time_variance = squared(kOnsetErrorS),
              .beat_variance = squared(model.beat_spread * model.beat_s)};
    if (model.from_zero) {
      path.last.time_s -= std::remainder(onset_s - model.beat_s * parts / kBeatParts, model.beat_s);
      path.time_variance = squared(kZeroErrorS);
      path.log_odds += std::log(model.beat_s);  // The other paths are free to start anywhere in a beat.
      path = advanced(path, 0, onset_s, model);
    }
    ++path.counts[odds.place(parts)];
    paths.push_back(path);
  }
  return paths;
}

void extend(const Path& path, double onset_s, const BeatModel& model, const RhythmOdds& odds, std::vector<Path>& out) {
  Path& stray = out.emplace_back(path);
  stray.log_odds += std::log(kStrayOdds) - std::log1p(onset_s - std::min(onset_s, path.last.time_s));
  stray.moved = false;

  const double expected = (onset_s - path.last.time_s) / path.last.beat_s * kBeatParts;
  const auto nearest = static_cast<std::int64_t>(std::llround(expected));
  const int reach = expected < kBeatParts ? 4 : 7;
  const PerPlace shares = odds.shares(path.counts);
  for (std::int64_t step = std::max<std::int64_t>(2, nearest - reach); step <= nearest + reach; ++step) {
    const Place place = odds.place(path.last.parts + step);
    if (place == kNowhere) continue;
    Path next = advanced(path, step, onset_s, model);
    if (next.last.beat_s > model.beat_s * kWidestDrift || next.last.beat_s < model.beat_s / kWidestDrift) continue;
    next.log_odds += std::log(odds.of(path, shares, step));
    ++next.counts[place];
    out.push_back(next);
  }
}

/// The best paths, without those that a better one is about to repeat; and the best at each place in the beat.
std::vector<Path> best_paths(const std::vector<Path>& paths) {
  std::vector<const Path*> order;
  order.reserve(paths.size());
  for (const Path& path : paths) order.push_back(&path);
  std::ranges::stable_sort(order, std::greater{}, &Path::log_odds);
  std::vector<Path> kept;
  for (const Path* path : order) {
    const auto same_place = [&](const Path& other) { return (other.last.parts - path->last.parts) % kBeatParts == 0; };
    const auto outdoes = [&](const Path& other) {
      return same_place(other) &&
             (kept.size() >= kBeamWidth || (std::abs(other.last.time_s - path->last.time_s) < kOnsetErrorS / 2 &&
                                            squared(other.last.beat_s - path->last.beat_s) <= other.beat_variance));
    };
    if (std::ranges::none_of(kept, outdoes)) kept.push_back(*path);
  }
  return kept;
}

}  // namespace

BeatTrack track_beats(std::span<const double> onsets_s, const BeatModel& model) {
  static const RhythmOdds simple(kSimpleBeat), compound(kCompoundBeat);
  const RhythmOdds& odds = model.compound ? compound : simple;
  struct Link {
    TrackedOnset onset;
    int parent;
  };
  std::vector<Link> history;
  std::vector<Path> beam, next = first_paths(onsets_s.front(), model, odds);
  for (std::size_t i = 1;; ++i) {
    beam = best_paths(next);
    for (Path& path : beam) {
      if (!path.moved) continue;
      history.push_back({path.last, path.parent});
      path.parent = static_cast<int>(history.size()) - 1;
    }
    if (i == onsets_s.size()) break;
    next.clear();
    for (const Path& path : beam) extend(path, onsets_s[i], model, odds, next);
  }

  BeatTrack track{.log_odds = beam[0].log_odds, .beat_error_s = std::sqrt(std::max(0.0, beam[0].beat_variance))};
  for (int link = beam[0].parent; link >= 0; link = history[link].parent) track.onsets.push_back(history[link].onset);
  std::ranges::reverse(track.onsets);
  return track;
}

}  // namespace neume
