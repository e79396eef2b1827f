#include "scores/tempo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>

#include "scores/beat_tracker.h"
#include "scores/modulo.h"

namespace neume {
namespace {

/// Ways to keep time: with a metronome, with a band, and alone.
struct Manner {
  double drift, slip_s, log_odds;
};
constexpr std::array<Manner, 3> kManners{{{0, 0, 0}, {0.003, 0.008, -3}, {0.02, 0.04, -2}}};

/// Searches start at beats a minute from 50 to 200, each this many times the last.
constexpr double kSlowestBeats = 50, kSearchRatio = 1.08;
constexpr int kSearches = 19;
constexpr double kUsualBeatS = 0.6, kUsualBeatSpread = 0.45;
/// Every search hears so many onsets, and the best few of each manner hear the rest.
constexpr std::size_t kTrialOnsets = 100, kFinalists = 3;
/// In favour of a given tempo's first bar starting with the recording, as it does in a DAW.
constexpr double kFromZeroLogOdds = 5;
/// Onsets closer than this are one.
constexpr double kSameOnsetS = 0.04;

struct Search {
  BeatModel model;
  BeatTrack track;
  double log_odds = -std::numeric_limits<double>::infinity();
};

double median_beat_s(const BeatTrack& track) {
  std::vector<TrackedOnset> onsets = track.onsets;
  const auto middle = onsets.begin() + std::ssize(onsets) / 2;
  std::ranges::nth_element(onsets, middle, {}, &TrackedOnset::beat_s);
  return middle->beat_s;
}

Search run_search(std::span<const double> onsets_s, const BeatModel& model) {
  Search search{model, track_beats(onsets_s, model)};
  const double unusual = std::log(median_beat_s(search.track) / kUsualBeatS) / kUsualBeatSpread;
  search.log_odds = search.track.log_odds - 0.5 * unusual * unusual;
  return search;
}

Search best_search(std::span<const double> onsets_s, std::optional<double> near_beat_s, bool compound) {
  Search best;
  for (const Manner& manner : kManners) {
    std::vector<Search> trials;
    for (int i = 0; i < (near_beat_s ? 1 : kSearches); ++i) {
      const double beat_s = near_beat_s.value_or(60 / (kSlowestBeats * std::pow(kSearchRatio, i)));
      trials.push_back(run_search(onsets_s.first(std::min(onsets_s.size(), kTrialOnsets)),
                                  {beat_s, near_beat_s ? 0.07 : 0.04, manner.drift, manner.slip_s, compound}));
    }
    std::ranges::stable_sort(trials, std::greater{}, &Search::log_odds);
    trials.resize(std::min(trials.size(), kFinalists));
    for (Search& trial : trials) {
      if (onsets_s.size() > kTrialOnsets) trial = run_search(onsets_s, trial.model);
      trial.log_odds += manner.log_odds;
      if (trial.log_odds > best.log_odds) best = trial;
    }
  }
  return best;
}

/// Onsets fit a tempo and its double alike. Music is written at the slower one if the faster would be a brisk run of
/// eighth notes with nothing shorter, or quicker than people count.
bool is_counted_double(const BeatTrack& track, TimeSignature metre) {
  const auto share_off = [&](int parts) {
    const auto is_off = [parts](const TrackedOnset& onset) { return onset.parts % parts != 0; };
    return static_cast<double>(std::ranges::count_if(track.onsets, is_off)) / static_cast<double>(track.onsets.size());
  };
  const double beats = 60 / median_beat_s(track);
  if (metre.is_compound() || share_off(kBeatParts / 2) > 0.06) return false;
  return beats > 190 || (beats > 132 && metre.beats % 2 == 0 && share_off(kBeatParts) > 0.2);
}

/// How well a place so many parts into a bar suits an accent.
double metrical_weight(int parts, int bar_parts, bool compound) {
  if (parts == 0) return 1.5;
  if (parts % kBeatParts == 0) return 2 * parts == bar_parts && parts > kBeatParts ? 1.25 : 1;
  if (parts % (kBeatParts / (compound ? 3 : 2)) == 0) return 0.5;
  return parts % (kBeatParts / 3) == 0 ? 0.4 : 0;
}

/// Where bars start, in the tracker's parts. Notes gather on strong places; long ones and the first, most of all.
int bar_start(std::span<const TrackedOnset> onsets, int bar_parts, bool compound) {
  std::vector<double> accents(bar_parts);
  accents[modulo(onsets.front().parts, bar_parts)] = 1;
  for (std::size_t i = 0; i < onsets.size(); ++i) {
    const auto length = i + 1 < onsets.size() ? onsets[i + 1].parts - onsets[i].parts : 2 * kBeatParts;
    accents[modulo(onsets[i].parts, bar_parts)] += 0.25 + std::min(2.0, static_cast<double>(length) / kBeatParts);
  }
  const auto fit = [&](int start) {
    double sum = 0;
    for (int i = 0; i < bar_parts; ++i)
      sum += accents[(start + i) % bar_parts] * metrical_weight(i, bar_parts, compound);
    return sum;
  };
  return std::ranges::max(std::views::iota(0, bar_parts), {}, fit);
}

/// The first onset of each beat. Each anchor stays near enough to its onset for quantising to put that there.
std::vector<Anchor> anchors_of(const BeatTrack& track, double part_quarters) {
  std::vector<Anchor> anchors;
  std::int64_t next_beat = 0;
  for (const TrackedOnset& onset : track.onsets) {
    const double time_s = std::clamp(onset.time_s, onset.heard_s - kSameOnsetS / 2, onset.heard_s + kSameOnsetS / 2);
    if (onset.parts < next_beat || (!anchors.empty() && time_s < anchors.back().time_s + kSameOnsetS)) continue;
    anchors.push_back({static_cast<double>(onset.parts) * part_quarters, time_s});
    next_beat = floor_to(onset.parts, kBeatParts) + kBeatParts;
  }
  return anchors;
}

}  // namespace

FoundTempo find_tempo(std::span<const Note> notes, const TempoHints& hints) {
  std::vector<double> onsets_s;
  for (const Note& note : notes) {
    if (onsets_s.empty() || note.onset_s > onsets_s.back() + kSameOnsetS) onsets_s.push_back(note.onset_s);
  }
  FoundTempo found{hints.tempo_bpm.value_or(kDefaultBpm), hints.downbeat_s.value_or(0)};
  if (onsets_s.size() < 3 || (hints.exact && hints.downbeat_s)) return found;

  const TimeSignature& metre = hints.time_signature;
  const bool compound = metre.is_compound();
  const double beat_quarters = compound ? static_cast<double>(metre.beat_ticks()) / kQuarterTicks : 1;
  const double minute = 60 * beat_quarters, part_quarters = beat_quarters / kBeatParts;
  const auto at_tempo = [&](double bpm, bool from_zero) {
    return run_search(onsets_s, {.beat_s = minute / bpm, .compound = compound, .from_zero = from_zero});
  };

  Search search;
  if (hints.exact) {
    search = at_tempo(found.tempo_bpm, false);
    if (at_tempo(found.tempo_bpm, true).log_odds + kFromZeroLogOdds > search.log_odds) return found;
  } else {
    search = best_search(onsets_s, hints.tempo_bpm ? std::optional(minute / *hints.tempo_bpm) : std::nullopt, compound);
    if (!hints.tempo_bpm && is_counted_double(search.track, metre)) {
      BeatModel slower = search.model;
      slower.beat_s = 2 * median_beat_s(search.track);
      search = run_search(onsets_s, slower);
    }
    if (search.model.drift > 0) {
      found.tempo_bpm = std::round(minute / median_beat_s(search.track) * 10) / 10;
      found.map = anchors_of(search.track, part_quarters);
    } else {
      // People set metronomes to whole numbers.
      const double beat_s = search.track.onsets.back().beat_s, bpm = minute / beat_s;
      const bool whole = std::abs(bpm - std::round(bpm)) < 2.5 * bpm * search.track.beat_error_s / beat_s;
      found.tempo_bpm = whole ? std::round(bpm) : std::round(bpm * 1000) / 1000;
      search = at_tempo(found.tempo_bpm, false);
    }
  }

  const TrackedOnset& last = search.track.onsets.back();
  const Anchor end{static_cast<double>(last.parts) * part_quarters, last.time_s};
  const Timeline timeline(found.tempo_bpm, found.map.empty() ? end.time_s : found.map[0].time_s, found.map);
  const double origin = found.map.empty() ? end.quarters : found.map[0].quarters;
  const double bar_quarters = static_cast<double>(metre.bar_ticks()) / kQuarterTicks;
  double downbeat = 0;
  if (hints.downbeat_s) {
    // A time picked by ear stands for the nearest sixteenth note of the beat that was found.
    downbeat = std::round(4 * (timeline.quarters(*hints.downbeat_s) + origin)) / 4;
  } else {
    const auto bar_parts = static_cast<int>(std::lround(bar_quarters / part_quarters));
    downbeat = part_quarters * bar_start(search.track.onsets, bar_parts, compound);
    downbeat -= bar_quarters * std::floor((downbeat - origin - timeline.quarters(-kSameOnsetS)) / bar_quarters);
  }
  found.downbeat_s = timeline.seconds(downbeat - origin);
  return found;
}

}  // namespace neume
