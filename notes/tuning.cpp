#include "notes/tuning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "scores/modulo.h"

namespace neume {
namespace {

// The singer's scale is followed from note to note by its root: a pitch class, to the nearest step. Its fraction of a
// semitone is their tuning.
constexpr int kStepsPerSemitone = 20;
constexpr int kRoots = 12 * kStepsPerSemitone;

constexpr std::array<bool, 12> kInScale{true, false, true, false, true, true, false, true, false, true, false, true};
/// How often a note outside the scale is meant, against one in it.
constexpr double kOutsideOdds = 0.04;
/// How far singers miss what they mean, in semitones, and how often they are nowhere near.
constexpr double kSpread = 0.25;
constexpr double kStrayOdds = 0.02;
/// A note counts in proportion to its length, up to this.
constexpr double kFullWeightS = 0.4;
/// Costs, as negative log-probabilities: of each note at the tuning furthest from A440, of drifting by a step, and of
/// changing to any other root.
constexpr double kDetunedCost = 0.2;
constexpr double kDriftCost = 1.5;
constexpr double kChangeCost = 12;
/// Singers are more often flat than sharp, which settles a passage that is a quarter tone out.
constexpr double kUsualTuning = -0.03;

/// The odds that a pitch this far above the root is an attempt at the whole number of semitones `degree`.
double odds(double above_root, double degree) {
  const double miss = (above_root - degree) / kSpread;
  return (kInScale[modulo(std::lround(degree), 12)] ? 1 : kOutsideOdds) * std::exp(-0.5 * miss * miss);
}

/// The likeliest root at each note, by the Viterbi algorithm.
std::vector<int> follow_root(std::span<const Note> notes) {
  std::array<double, kRoots> miss_cost{};
  std::array<double, kRoots> detuned_cost{};
  for (int step = 0; step < kRoots; ++step) {
    const double semitones = static_cast<double>(step) / kStepsPerSemitone;
    const double below = std::floor(semitones);
    miss_cost[step] = -std::log(odds(semitones, below) + odds(semitones, below + 1) + kStrayOdds);
    detuned_cost[step] = kDetunedCost * std::pow(std::sin(std::numbers::pi * semitones), 2);
  }

  std::array<double, kRoots> cost{};
  std::vector<std::array<std::uint8_t, kRoots>> came_from(notes.size());
  const auto cheapest = [&] { return static_cast<int>(std::ranges::min_element(cost) - cost.begin()); };
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const double weight = std::min(1.0, (notes[i].offset_s - notes[i].onset_s) / kFullWeightS);
    const long pitch = std::lround(notes[i].pitch_midi * kStepsPerSemitone);
    const int best = cheapest();
    const auto before = cost;
    for (int root = 0; root < kRoots; ++root) {
      const int lower = modulo(root - 1, kRoots);
      const int higher = modulo(root + 1, kRoots);
      const auto [so_far, from] =
          std::min({std::pair{before[root], root}, std::pair{before[lower] + kDriftCost, lower},
                    std::pair{before[higher] + kDriftCost, higher}, std::pair{before[best] + kChangeCost, best}});
      came_from[i][root] = static_cast<std::uint8_t>(from);
      cost[root] = so_far + weight * (miss_cost[modulo(pitch - root, kRoots)] + detuned_cost[root]);
    }
  }

  std::vector<int> roots(notes.size());
  int root = cheapest();
  for (std::size_t i = notes.size(); i-- > 0; root = came_from[i][root]) roots[i] = root;
  return roots;
}

/// The search's roots lie on a grid and jump with any small change. Near a quarter tone, that would move a whole
/// passage by a semitone, so each is corrected by how far its note is likely to be from what was meant.
double mean_root(std::span<const Note> notes, std::span<const double> roots) {
  double sum = 0;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const double above_root = notes[i].pitch_midi - roots[i];
    const double below = std::floor(above_root);
    const double lower = odds(above_root, below), higher = odds(above_root, below + 1);
    sum += notes[i].pitch_midi - (below + higher / (lower + higher));
  }
  return sum / static_cast<double>(notes.size());
}

/// Rounds a passage over which the root only drifts. It keeps its intervals, as near as can be to where it was sung.
void round_passage(std::span<Note> notes, std::span<const double> roots) {
  const double tonic = std::round(mean_root(notes, roots) - kUsualTuning);
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const double above_root = notes[i].pitch_midi - roots[i];
    const double below = std::floor(above_root);
    const double degree = odds(above_root, below) >= odds(above_root, below + 1) ? below : below + 1;
    notes[i].pitch_midi = tonic + degree;
  }
}

}  // namespace

void round_to_score(std::span<Note> notes) {
  if (std::ranges::all_of(notes, [](const Note& note) { return note.pitch_midi == std::round(note.pitch_midi); }))
    return;
  const std::vector<int> steps = follow_root(notes);
  for (std::size_t first = 0; first < notes.size();) {
    std::vector<double> roots{static_cast<double>(steps[first]) / kStepsPerSemitone};
    for (std::size_t i = first + 1; i < notes.size(); ++i) {
      const int drift = modulo(steps[i] - steps[i - 1] + 1, kRoots) - 1;
      if (drift > 1) break;
      roots.push_back(roots.back() + static_cast<double>(drift) / kStepsPerSemitone);
    }
    round_passage(notes.subspan(first, roots.size()), roots);
    first += roots.size();
  }
}

}  // namespace neume
