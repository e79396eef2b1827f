#include "train/threshold_search.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace neume {
namespace {

constexpr int kThresholdSteps = 50;
constexpr int kShiftStepMs = 5, kMaxShiftMs = 150;

double best_of(const std::vector<Plot::Point>& curve) {
  std::vector<Plot::Point> ties = curve;
  const double best = std::ranges::max(curve, {}, &Plot::Point::y).y;
  std::erase_if(ties, [&](const Plot::Point& point) { return point.y < best - 1e-9; });
  return ties[ties.size() / 2].x;
}

std::string format_curve(std::string_view title, const std::vector<Plot::Point>& curve, int decimals) {
  if (curve.empty()) return {};
  std::string text = fmt::format("{}\n", title);
  const double best = best_of(curve);
  for (const auto& [value, f1] : curve) {
    text += fmt::format("{:6.{}f} {:6.2f} {:#<{}}{}\n", value, decimals, f1, "", std::lround(f1 / 2),
                        value == best ? " best" : "");
  }
  return text + '\n';
}

}  // namespace

ThresholdSearch search_thresholds(const Hearing& hearing, bool fit_shift) {
  ThresholdSearch search{hearing.decoder};
  const auto f1 = [&](double MeanF1::* metric) { return 100 * mean_f1(hearing.sets, search.best).*metric; };
  if (fit_shift) {
    for (int shift_ms = -kMaxShiftMs; shift_ms <= kMaxShiftMs; shift_ms += kShiftStepMs) {
      search.best.shift_s = shift_ms / 1000.0;
      search.shift_ms.push_back({static_cast<double>(shift_ms), f1(&MeanF1::onset)});
    }
    search.best.shift_s = best_of(search.shift_ms) / 1000;
  }
  if (std::ranges::all_of(hearing.sets, [](const HeardSet& heard) { return heard.frames.empty(); })) return search;

  const auto sweep = [&](float& threshold, double MeanF1::* metric) {
    std::vector<Plot::Point> curve;
    for (int step = 1; step < kThresholdSteps; ++step) {
      threshold = static_cast<float>(step) / kThresholdSteps;
      curve.push_back({threshold, f1(metric)});
    }
    threshold = static_cast<float>(best_of(curve));
    return curve;
  };
  search.onset = sweep(search.best.onset_threshold, &MeanF1::onset);
  if (search.best.rules != DecoderRules::kPaper) {
    search.silence = sweep(search.best.silence_threshold, &MeanF1::onset_pitch_offset);
  }
  return search;
}

std::string format_search(const ThresholdSearch& search) {
  return format_curve("Time shift in ms, and COn F1", search.shift_ms, 0) +
         format_curve("Onset threshold, and COn F1", search.onset, 2) +
         format_curve("Silence threshold, and COnPOff F1", search.silence, 2);
}

Plot plot_search(const ThresholdSearch& search) {
  using enum Plot::Mark;
  if (search.onset.empty()) return {"Time shift", "Shift (ms)", "F1 (%)", {{"COn", kLine, search.shift_ms}}};
  Plot plot{"Threshold search", "Threshold", "F1 (%)", {{"COn by the onset threshold", kLine, search.onset}}};
  if (!search.silence.empty()) plot.series.push_back({"COnPOff by the silence threshold", kLine, search.silence});
  return plot;
}

}  // namespace neume
