#include "notes/unvoiced_plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace neume {
namespace {

/// Half a second. A few far longer segments would squeeze the rest out of sight.
constexpr int kPlottedFrames = 25;

Plot::Series duration_series(const std::string& name, std::span<const UnvoicedSegment> segments) {
  Plot::Series series{.name = fmt::format("{} {}", segments.size(), name)};
  for (int frames = 0; frames <= kPlottedFrames; ++frames) {
    const auto within = std::ranges::count_if(segments, [&](const UnvoicedSegment& segment) {
      return std::lround((segment.end_s - segment.start_s) / kUnvoicedFrameS) <= frames;
    });
    series.points.push_back({1000 * kUnvoicedFrameS * frames,
                             100 * static_cast<double>(within) / std::max(1.0, static_cast<double>(segments.size()))});
  }
  return series;
}

}  // namespace

Plot plot_unvoiced_durations(std::span<const UnvoicedSegment> found, std::span<const UnvoicedSegment> labelled) {
  Plot plot{"Duration of unvoiced segments", "Duration (ms)", "Segments no longer than this (%)"};
  plot.series.push_back(duration_series("found", found));
  if (!labelled.empty()) plot.series.push_back(duration_series("labelled", labelled));
  return plot;
}

Plot plot_unvoiced_curve(std::span<const UnvoicedScore> curve, const std::string& clips) {
  Plot::Series series;
  for (const UnvoicedScore& score : curve) {
    if (score.recall > 0) series.points.push_back({100 * score.recall, 100 * score.precision});
  }
  return {"Unvoiced frames found in " + clips, "Recall (%)", "Precision (%)", {series}};
}

}  // namespace neume
