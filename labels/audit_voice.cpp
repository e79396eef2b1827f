#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/grid.h"
#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "notes/estimators.h"

namespace neume {
namespace {

/// The onset probability above which the transcriber is taken to have heard a start.
constexpr double kClearOnset = 0.3;

/// Shares of a stretch of frames.
struct Sung {
  double any_pitch = 0, pitch_class = 0;
  std::map<int, double> by_octave;  ///< From the label up to what is sung.
};

Sung sung_during(std::span<const Frame> frames, double onset_s, double length_s, double pitch_midi) {
  constexpr double kLongestS = 2;
  const double first = std::ceil(onset_s / kFrameS);
  const double count = std::max(1.0, std::ceil((onset_s + std::min(length_s, kLongestS)) / kFrameS) - first);
  const auto index = [&](double i) { return static_cast<std::size_t>(std::clamp<double>(i, 0, frames.size())); };
  Sung sung;
  for (std::size_t i = index(first); i < index(first + count); ++i) {
    const double share = (1 - frames[i].silence) / count, semitones = frames[i].pitch_midi - pitch_midi;
    const auto octaves = static_cast<int>(std::lround(semitones / 12));
    sung.any_pitch += share;
    if (frames[i].pitch_midi == 0 || std::abs(semitones - 12 * octaves) > 1) continue;
    sung.pitch_class += share;
    sung.by_octave[octaves] += share;
  }
  return sung;
}

double length_of(const Note& note) { return note.offset_s - note.onset_s; }

struct OnsetPeak {
  double time_s, height;
};

/// The local maxima of the onset probability, faint ones too, placed between frames by a parabola.
std::vector<OnsetPeak> find_onset_peaks(std::span<const Frame> frames) {
  constexpr float kFaintest = 0.02F;
  const auto at = [&](std::ptrdiff_t i) { return i < 0 || i >= std::ssize(frames) ? 0.0F : frames[i].onset; };
  std::vector<OnsetPeak> peaks;
  for (std::ptrdiff_t i = 0; i < std::ssize(frames); ++i) {
    const float before = at(i - 1), height = at(i), after = at(i + 1);
    if (height <= std::max({kFaintest, at(i - 2), before}) || height < std::max(after, at(i + 2))) continue;
    peaks.push_back({(static_cast<double>(i) + parabola_peak(before, height, after)) * kFrameS, height});
  }
  return peaks;
}

/// The peak that a label is taken to mean; all zeros if there is none.
struct PeakClaim {
  double away_s = 0, height = 0;
  double sung = 0;  ///< How much of what follows the peak has the label's pitch class.
};

/// Gives each peak to one label at most: the high, the near and those followed by the label's pitch first.
std::vector<PeakClaim> claim_peaks(std::span<const Frame> frames, std::span<const Note> notes) {
  constexpr double kReachS = 0.19, kUsualErrorS = 0.03, kStartS = 0.4;
  constexpr double kWrongPitchOdds = 0.15, kFarOdds = 0.3;
  struct Bid {
    double score;
    std::size_t note, peak;
    PeakClaim claim;
  };
  const std::vector<OnsetPeak> peaks = find_onset_peaks(frames);
  std::vector<Bid> bids;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const Note& note = notes[i];
    auto peak = std::ranges::lower_bound(peaks, note.onset_s - kReachS, {}, &OnsetPeak::time_s);
    for (; peak != peaks.end() && peak->time_s <= note.onset_s + kReachS; ++peak) {
      const double away_s = peak->time_s - note.onset_s;
      const double sung =
          sung_during(frames, peak->time_s, std::min(length_of(note), kStartS), note.pitch_midi).pitch_class;
      const double nearness = std::exp(-0.5 * std::pow(away_s / kUsualErrorS, 2));
      bids.push_back({peak->height * (sung + kWrongPitchOdds) * (nearness + kFarOdds),
                      i,
                      static_cast<std::size_t>(peak - peaks.begin()),
                      {away_s, peak->height, sung}});
    }
  }
  std::ranges::stable_sort(bids, std::greater(), &Bid::score);
  std::vector<PeakClaim> claims(notes.size());
  std::vector<bool> taken(peaks.size());
  for (const Bid& bid : bids) {
    if (taken[bid.peak] || claims[bid.note].height > 0) continue;
    taken[bid.peak] = true;
    claims[bid.note] = bid.claim;
  }
  return claims;
}

double onset_probability(std::span<const Frame> frames, double time_s) {
  const double place = time_s / kFrameS;
  if (place < 0 || place + 1 >= static_cast<double>(frames.size())) return 0;
  const auto before = static_cast<std::size_t>(place);
  return std::lerp(frames[before].onset, frames[before + 1].onset, place - std::floor(place));
}

/// How long a note would overlap its neighbours if it were moved. One voice sings one note at a time.
double overlap_s(std::span<const Note> notes, std::size_t index, double move_s) {
  constexpr std::size_t kNeighbours = 4;
  const double onset_s = notes[index].onset_s + move_s, offset_s = notes[index].offset_s + move_s;
  double total_s = 0;
  for (std::size_t i = index - std::min(index, kNeighbours); i < std::min(notes.size(), index + kNeighbours + 1); ++i) {
    if (i != index)
      total_s += std::max(0.0, std::min(offset_s, notes[i].offset_s) - std::max(onset_s, notes[i].onset_s));
  }
  return total_s;
}

/// How far from its label a peak must be to count as a fault. That is further where the transcriber and the labels
/// agree less, as in a full mix.
double deviation_limit_s(std::span<const PeakClaim> claims) {
  std::vector<double> errors_s;
  for (const PeakClaim& claim : claims) {
    if (claim.height > kClearOnset) errors_s.push_back(std::abs(claim.away_s));
  }
  constexpr std::size_t kFewestToJudgeBy = 8;
  return std::clamp(errors_s.size() < kFewestToJudgeBy ? 0 : 4 * quantile(errors_s, 0.7), 0.06, 0.14);
}

bool is_deviated(std::span<const Frame> frames, std::span<const Note> notes, std::size_t index, const PeakClaim& claim,
                 double limit_s) {
  const bool heard_elsewhere = std::abs(claim.away_s) > limit_s && claim.height > kClearOnset && claim.sung > 0.2 &&
                               claim.height > kAlpha * onset_probability(frames, notes[index].onset_s);
  // Where the move also takes the note off a neighbour, less evidence will do.
  const bool untangles = std::abs(claim.away_s) > 0.035 && claim.height > 0.1 &&
                         overlap_s(notes, index, 0) - overlap_s(notes, index, claim.away_s) > 0.03;
  return heard_elsewhere || untangles;
}

/// No start is heard, and the time is silent or belongs to other labels. A note that is merely mispitched is kept.
bool is_unsung(const PeakClaim& claim, const Sung& sung, double covered) {
  if (claim.height > kClearOnset) return false;
  return covered > 0.5 || (sung.pitch_class < 0.5 && covered > 0.2) || (sung.pitch_class < 0.3 && sung.any_pitch < 0.5);
}

/// Nothing if too little is sung, or in more than one octave.
std::optional<int> sung_octave(const Sung& sung) {
  const auto most = std::ranges::max_element(sung.by_octave, {}, [](const auto& entry) { return entry.second; });
  if (most == sung.by_octave.end() || most->second < 0.2 || most->second < 0.9 * sung.pitch_class) return std::nullopt;
  return most->first;
}

}  // namespace

std::vector<Verdict> judge_by_voice(std::span<const Frame> frames, std::span<const Note> notes) {
  const std::vector<PeakClaim> claims = claim_peaks(frames, notes);
  const double limit_s = deviation_limit_s(claims);
  std::vector<Verdict> verdicts(notes.size());
  std::vector<std::optional<int>> octaves(notes.size());
  std::vector<int> clear_octaves;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const Note& note = notes[i];
    const Sung sung = sung_during(frames, note.onset_s + claims[i].away_s, length_of(note), note.pitch_midi);
    if (is_deviated(frames, notes, i, claims[i], limit_s)) {
      verdicts[i] = {Verdict::Start::kDeviated, claims[i].away_s};
    } else if (is_unsung(claims[i], sung, overlap_s(notes, i, 0) / length_of(note))) {
      verdicts[i].start = Verdict::Start::kUnplayed;
      continue;
    }
    octaves[i] = sung_octave(sung);
    if (octaves[i]) clear_octaves.push_back(*octaves[i]);
  }
  // If the whole file is an octave off, so are the notes that are too unclear to tell.
  const int usual = common_octave(clear_octaves);
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (verdicts[i].start != Verdict::Start::kUnplayed) verdicts[i].octaves = octaves[i].value_or(usual);
  }
  return verdicts;
}

double sung_share(std::span<const Frame> frames, std::span<const Note> notes) {
  const auto sung = std::ranges::count_if(notes, [&](const Note& note) {
    return sung_during(frames, note.onset_s, length_of(note), note.pitch_midi).pitch_class > 0.5;
  });
  return notes.empty() ? 1 : static_cast<double>(sung) / static_cast<double>(notes.size());
}

}  // namespace neume
