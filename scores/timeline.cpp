#include "scores/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace neume {

Timeline::Timeline(double tempo_bpm, double downbeat_s, std::vector<Anchor> map)
    : quarter_s_(60 / tempo_bpm), anchors_(std::move(map)) {
  if (anchors_.empty()) anchors_.push_back({0, downbeat_s});
  const double origin = quarters(downbeat_s);
  for (Anchor& anchor : anchors_) anchor.quarters -= origin;
}

double Timeline::quarters(double time_s) const {
  return convert(time_s, &Anchor::time_s, &Anchor::quarters, 1 / quarter_s_);
}

double Timeline::seconds(double quarters) const {
  return convert(quarters, &Anchor::quarters, &Anchor::time_s, quarter_s_);
}

double Timeline::convert(double value, double Anchor::* from, double Anchor::* to, double outer_slope) const {
  const auto next = std::ranges::upper_bound(anchors_, value, {}, from);
  const Anchor& base = next == anchors_.begin() ? *next : *(next - 1);
  const bool outside = next == anchors_.begin() || next == anchors_.end();
  const double slope = outside ? outer_slope : ((*next).*to - base.*to) / ((*next).*from - base.*from);
  return base.*to + (value - base.*from) * slope;
}

double prevailing_bpm(const std::vector<Anchor>& map) {
  std::map<double, double> seconds_at;
  for (std::size_t i = 1; i < map.size(); ++i) {
    const double seconds = map[i].time_s - map[i - 1].time_s;
    seconds_at[std::round(1e6 * 60 * (map[i].quarters - map[i - 1].quarters) / seconds) / 1e6] += seconds;
  }
  return std::ranges::max_element(seconds_at, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace neume
