#include "notes/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <set>
#include <vector>

namespace neume {
namespace {

/// A note as mir_eval compares it. Going through hertz keeps its verdict on pitches exactly 50 cents apart.
struct Event {
  double onset_s, offset_s, log2_hz;
};

/// The estimates from `first` up to `last` are those within the onset tolerance of one reference note.
struct Candidates {
  std::size_t first, last;
};

std::vector<Event> events_by_onset(std::span<const Note> notes) {
  std::vector<Event> events;
  events.reserve(notes.size());
  for (const Note& note : notes) {
    events.push_back({note.onset_s, note.offset_s, std::log2(440 * std::pow(2.0, (note.pitch_midi - 69) / 12))});
  }
  if (!std::ranges::is_sorted(events, {}, &Event::onset_s)) std::ranges::sort(events, {}, &Event::onset_s);
  return events;
}

/// Four decimals with ties to even, by numpy's arithmetic.
double rounded(double seconds) { return std::rint(seconds * 1e4) / 1e4; }

std::vector<Candidates> find_candidates(std::span<const Event> reference, std::span<const Event> estimate,
                                        double tolerance_s) {
  std::vector<Candidates> candidates;
  candidates.reserve(reference.size());
  std::size_t first = 0, last = 0;
  for (const Event& note : reference) {
    while (first < estimate.size() && rounded(note.onset_s - estimate[first].onset_s) > tolerance_s) ++first;
    while (last < estimate.size() && rounded(estimate[last].onset_s - note.onset_s) <= tolerance_s) ++last;
    candidates.push_back({first, last});
  }
  return candidates;
}

/// When every candidate fits, taking the earliest free one is a maximum matching, since ranges only move forward.
std::size_t count_onset_matches(std::span<const Candidates> candidates) {
  std::size_t matches = 0, free = 0;
  for (const auto [first, last] : candidates) {
    free = std::max(free, first);
    if (free < last) ++matches, ++free;
  }
  return matches;
}

/// The size of a maximum matching among the candidates for which `fits(reference, estimate)`, by Pothen and Fan's
/// method: rounds of depth-first searches for augmenting paths, in which no estimate is visited twice.
template <typename Fits>
std::size_t count_matches(std::span<const Candidates> candidates, std::size_t estimates, const Fits& fits) {
  constexpr std::size_t kNobody = std::numeric_limits<std::size_t>::max();
  struct Step {
    std::size_t reference, next;  // The path goes on through the estimate before `next`.
  };
  std::vector<std::size_t> owner(estimates, kNobody), visited_in(estimates, 0), unmatched(candidates.size());
  std::vector<Step> path;
  std::size_t round = 0;

  const auto step_to = [&](std::size_t reference) {
    const auto [first, last] = candidates[reference];
    std::size_t free = first;
    while (free < last && (owner[free] != kNobody || !fits(reference, free))) ++free;
    path.push_back({reference, free < last ? free + 1 : first});
    return free < last;
  };
  const auto augment = [&](std::size_t start) {
    path.clear();
    for (bool found = step_to(start); !found;) {
      const std::size_t reference = path.back().reference, estimate = path.back().next++;
      if (estimate >= candidates[reference].last) {
        path.pop_back();
        if (path.empty()) return false;
      } else if (visited_in[estimate] != round && fits(reference, estimate)) {
        visited_in[estimate] = round;
        found = step_to(owner[estimate]);
      }
    }
    for (const Step& step : path) owner[step.next - 1] = step.reference;
    return true;
  };

  for (std::size_t i = 0; i < unmatched.size(); ++i) unmatched[i] = i;
  do {
    ++round;
  } while (std::erase_if(unmatched, augment) > 0);
  return candidates.size() - unmatched.size();
}

double offset_tolerance_s(const Event& reference, const Tolerances& tolerances) {
  return std::max(tolerances.offset_ratio * (reference.offset_s - reference.onset_s), tolerances.offset_min_s);
}

Score score_of(std::size_t matches, std::size_t references, std::size_t estimates) {
  if (matches == 0) return {};
  const double precision = static_cast<double>(matches) / static_cast<double>(estimates);
  const double recall = static_cast<double>(matches) / static_cast<double>(references);
  return {precision, recall, 2 * precision * recall / (precision + recall)};
}

}  // namespace

Scores score_notes(std::span<const Note> reference_notes, std::span<const Note> estimate_notes,
                   const Tolerances& tolerances) {
  const auto reference = events_by_onset(reference_notes), estimate = events_by_onset(estimate_notes);
  const auto candidates = find_candidates(reference, estimate, tolerances.onset_s);

  const auto pitch_fits = [&](std::size_t r, std::size_t e) {
    return std::abs(1200 * (reference[r].log2_hz - estimate[e].log2_hz)) <= tolerances.pitch_cents;
  };
  const auto pitch_and_offset_fit = [&](std::size_t r, std::size_t e) {
    return pitch_fits(r, e) && rounded(std::abs(reference[r].offset_s - estimate[e].offset_s)) <=
                                   offset_tolerance_s(reference[r], tolerances);
  };
  const auto score = [&](std::size_t matches) { return score_of(matches, reference.size(), estimate.size()); };
  return {score(count_onset_matches(candidates)), score(count_matches(candidates, estimate.size(), pitch_fits)),
          score(count_matches(candidates, estimate.size(), pitch_and_offset_fit))};
}

Score score_offsets(std::span<const Note> reference, std::span<const Note> estimate, const Tolerances& tolerances) {
  std::vector<double> offsets_s(estimate.size());
  std::ranges::transform(estimate, offsets_s.begin(), &Note::offset_s);
  std::ranges::sort(offsets_s);
  std::vector<Candidates> candidates;
  for (const Event& note : events_by_onset(reference)) {
    const double tolerance_s = offset_tolerance_s(note, tolerances);
    const auto count_while = [&](auto holds) -> std::size_t {
      return std::ranges::partition_point(offsets_s, holds) - offsets_s.begin();
    };
    candidates.push_back({count_while([&](double time_s) { return rounded(note.offset_s - time_s) > tolerance_s; }),
                          count_while([&](double time_s) { return rounded(time_s - note.offset_s) <= tolerance_s; })});
  }
  // Serving the range that ends first with its earliest free estimate is a maximum matching.
  std::ranges::sort(candidates, {}, &Candidates::last);
  std::set<std::size_t> free;
  for (std::size_t i = 0; i < estimate.size(); ++i) free.insert(free.end(), i);
  for (const auto [first, last] : candidates) {
    if (const auto found = free.lower_bound(first); found != free.end() && *found < last) free.erase(found);
  }
  return score_of(estimate.size() - free.size(), reference.size(), estimate.size());
}

std::size_t count_octave_errors(std::span<const Note> reference_notes, std::span<const Note> estimate_notes,
                                const Tolerances& tolerances) {
  const auto reference = events_by_onset(reference_notes), estimate = events_by_onset(estimate_notes);
  const auto candidates = find_candidates(reference, estimate, tolerances.onset_s);
  const auto matches = [&](bool forgiving) {
    return count_matches(candidates, estimate.size(), [&](std::size_t r, std::size_t e) {
      const double octaves = reference[r].log2_hz - estimate[e].log2_hz;
      return std::abs(1200 * (forgiving ? std::remainder(octaves, 1) : octaves)) <= tolerances.pitch_cents;
    });
  };
  return matches(true) - matches(false);
}

Score mean_score(std::span<const Score> songs) {
  Score mean;
  if (songs.empty()) return mean;
  for (const auto part : {&Score::precision, &Score::recall, &Score::f1}) {
    for (const Score& song : songs) mean.*part += song.*part;
    mean.*part /= static_cast<double>(songs.size());
  }
  return mean;
}

}  // namespace neume
