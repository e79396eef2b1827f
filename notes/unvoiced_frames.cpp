#include "notes/unvoiced_frames.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "notes/delimited.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr int kNotUnvoicedLabel = 5;
constexpr std::size_t kUnlabelledFrames = 5;
constexpr double kCurvePriorStep = 0.5;
constexpr double kWidestPrior = 64;
constexpr int kPriorHalvings = 22;

struct FrameCounts {
  double labelled = 0, found = 0, both = 0;
};

FrameCounts count_frames(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions, double prior) {
  FrameCounts counts;
  for (const JudgedClip& clip : clips) {
    const UnvoicedFrames found = follow_unvoiced(clip.log_odds, transitions, prior);
    for (std::size_t i = 0; i < std::min(found.size(), clip.labels.size()); ++i) {
      counts.labelled += clip.labels[i] ? 1 : 0;
      counts.found += found[i] ? 1 : 0;
      counts.both += clip.labels[i] && found[i] ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace

UnvoicedFrames read_unvoiced_frames(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kMostLabelBytes);
  RowReader rows(without_byte_order_mark(bytes), ' ');
  UnvoicedFrames frames;
  for (Row row; rows.next(row);) {
    const double label = row.fields.size() == 1 ? parse_number(row.fields[0]).value_or(0) : 0;
    if (label < 1 || label > kNotUnvoicedLabel || label != std::round(label)) {
      fail("{}: line {} is {}; each line needs one label, 1 to 4 for an unvoiced frame or 5 for any other",
           path.string(), row.line, in_quotes(row.text));
    }
    frames.push_back(label != kNotUnvoicedLabel);
  }
  return frames;
}

void check_unvoiced_length(const std::filesystem::path& path, const UnvoicedFrames& labels, std::size_t frames) {
  if (std::max(labels.size(), frames) - std::min(labels.size(), frames) <= kUnlabelledFrames) return;
  fail("{}: it holds {} labels, but its recording has {} frames of 20 ms", path.string(), labels.size(), frames);
}

std::vector<UnvoicedSegment> unvoiced_segments(const UnvoicedFrames& frames) {
  std::vector<UnvoicedSegment> segments;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i]) continue;
    if (i == 0 || !frames[i - 1]) segments.push_back({.start_s = (static_cast<double>(i) + 0.5) * kUnvoicedFrameS});
    segments.back().end_s = (static_cast<double>(i) + 1.5) * kUnvoicedFrameS;
  }
  return segments;
}

UnvoicedTransitions count_transitions(std::span<const UnvoicedFrames> clips) {
  std::array<std::array<double, 2>, 2> counts{{{1, 1}, {1, 1}}};  // From, to.
  for (const UnvoicedFrames& frames : clips) {
    for (std::size_t i = 1; i < frames.size(); ++i) ++counts[frames[i - 1] ? 1 : 0][frames[i] ? 1 : 0];
  }
  return {counts[0][1] / (counts[0][0] + counts[0][1]), counts[1][0] / (counts[1][0] + counts[1][1])};
}

UnvoicedFrames follow_unvoiced(std::span<const float> log_odds, const UnvoicedTransitions& transitions, double prior) {
  const double start = std::log(transitions.start), stay_out = std::log1p(-transitions.start);
  const double end = std::log(transitions.end), stay_in = std::log1p(-transitions.end);
  // How much likelier the best path to an unvoiced frame is than the best to any other. No segment is open at first.
  std::vector<double> lead(log_odds.size());
  for (std::size_t i = 0; i < lead.size(); ++i) {
    const double before = i > 0 ? lead[i - 1] : -HUGE_VAL;
    lead[i] = log_odds[i] + prior + std::max(start, before + stay_in) - std::max(stay_out, before + end);
  }
  UnvoicedFrames frames(lead.size());
  double needed = 0;  // The lead at which a frame is unvoiced, given what follows it.
  for (std::size_t i = lead.size(); i-- > 0;) {
    frames[i] = lead[i] > needed;
    needed = frames[i] ? start - stay_in : stay_out - end;
  }
  return frames;
}

UnvoicedScore score_unvoiced(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions, double prior) {
  const FrameCounts counts = count_frames(clips, transitions, prior);
  return {prior, counts.both / std::max(1.0, counts.found), counts.both / std::max(1.0, counts.labelled)};
}

UnvoicedScore balance_unvoiced(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions) {
  // The frames found never grow fewer as the prior rises.
  double low = -kWidestPrior, high = kWidestPrior;
  for (int i = 0; i < kPriorHalvings; ++i) {
    const double middle = std::midpoint(low, high);
    const FrameCounts counts = count_frames(clips, transitions, middle);
    (counts.found < counts.labelled ? low : high) = middle;
  }
  return score_unvoiced(clips, transitions, high);
}

std::vector<UnvoicedScore> unvoiced_curve(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions) {
  std::vector<UnvoicedScore> curve;
  curve.reserve(kUnvoicedCurvePoints);
  for (int step = -kUnvoicedCurvePoints / 2; step <= kUnvoicedCurvePoints / 2; ++step) {
    curve.push_back(score_unvoiced(clips, transitions, step * kCurvePriorStep));
  }
  return curve;
}

}  // namespace neume
