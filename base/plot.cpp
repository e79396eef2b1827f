#include "base/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

namespace neume {
namespace {

constexpr double kWidth = 720, kHeight = 440;
constexpr double kLeft = 72, kRight = kWidth - 24, kTop = 64, kBottom = kHeight - 56;
/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

/// Maps values to pixels, from one round number to another.
class Axis {
 public:
  Axis(double first_pixel, double last_pixel) : first_pixel_(first_pixel), last_pixel_(last_pixel) {}

  void cover(double value) { low_ = std::min(low_, value), high_ = std::max(high_, value); }

  /// Widens the range to multiples of a step of 1, 2 or 5 times a power of ten, and returns those multiples.
  std::vector<double> settle() {
    if (low_ > high_) low_ = high_ = 0;
    if (low_ == high_) high_ += 1;
    const double rough = (high_ - low_) / 8, power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    std::vector<double> ticks;
    for (auto i = std::llround(std::floor(low_ / step)); ticks.empty() || ticks.back() < high_; ++i) {
      ticks.push_back(static_cast<double>(i) * step);
    }
    low_ = ticks.front(), high_ = ticks.back();
    return ticks;
  }

  double operator()(double value) const {
    return first_pixel_ + (last_pixel_ - first_pixel_) * (value - low_) / (high_ - low_);
  }

 private:
  double first_pixel_, last_pixel_;
  double low_ = std::numeric_limits<double>::max(), high_ = std::numeric_limits<double>::lowest();
};

pugi::xml_node add(pugi::xml_node parent, const char* name,
                   std::initializer_list<std::pair<const char*, std::string>> attributes) {
  pugi::xml_node node = parent.append_child(name);
  for (const auto& [key, value] : attributes) node.append_attribute(key) = value.c_str();
  return node;
}

std::string pixels(double value) { return fmt::format("{:.1f}", value); }

pugi::xml_node add_text(pugi::xml_node parent, double x, double y, const char* anchor, const std::string& text) {
  pugi::xml_node node = add(parent, "text", {{"x", pixels(x)}, {"y", pixels(y)}, {"text-anchor", anchor}});
  node.text() = text.c_str();
  return node;
}

double bar_spacing(const Plot::Series& series) {
  return series.points.size() > 1 ? series.points[1].x - series.points[0].x : 1;
}

/// The path of a series. Its bars take place `slot` of `slots`.
std::string outline(const Plot::Series& series, const Axis& x, const Axis& y, double slot, double slots) {
  std::string path;
  for (const Plot::Point& point : series.points) {
    if (series.mark == Plot::Mark::kBars) {
      const double width = 0.9 * bar_spacing(series) / slots, left = point.x + (slot - slots / 2) * width;
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}z", x(left), y(0), y(point.y), x(left + width), y(0));
    } else {
      const bool dots = series.mark == Plot::Mark::kDots;
      path +=
          fmt::format("{}{:.1f} {:.1f}{}", dots || path.empty() ? 'M' : 'L', x(point.x), y(point.y), dots ? "h0" : "");
    }
  }
  return path;
}

void add_axes(pugi::xml_node svg, const Plot& plot, Axis& x, Axis& y) {
  for (const Plot::Series& series : plot.series) {
    const bool bars = series.mark == Plot::Mark::kBars;
    const double margin = bars ? bar_spacing(series) / 2 : 0;
    if (bars) y.cover(0);
    for (const Plot::Point& point : series.points)
      x.cover(point.x - margin), x.cover(point.x + margin), y.cover(point.y);
  }
  std::string grid;
  for (const double tick : x.settle()) {
    grid += fmt::format("M{:.1f} {}V{}", x(tick), kTop, kBottom);
    add_text(svg, x(tick), kBottom + 18, "middle", fmt::format("{:g}", tick));
  }
  for (const double tick : y.settle()) {
    grid += fmt::format("M{} {:.1f}H{}", kLeft, y(tick), kRight);
    add_text(svg, kLeft - 8, y(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  add(svg, "path", {{"d", grid}, {"stroke", "#ddd"}});
  add_text(svg, (kLeft + kRight) / 2, kHeight - 14, "middle", plot.x_label);
  add_text(svg, -(kTop + kBottom) / 2, 20, "middle", plot.y_label).append_attribute("transform") = "rotate(-90)";
}

}  // namespace

std::string format_svg(const Plot& plot) {
  pugi::xml_document document;
  const pugi::xml_node svg = add(document, "svg",
                                 {{"xmlns", "http://www.w3.org/2000/svg"},
                                  {"viewBox", fmt::format("0 0 {} {}", kWidth, kHeight)},
                                  {"font-family", "sans-serif"},
                                  {"font-size", "13"}});
  add(svg, "rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "white"}});
  add_text(svg, kLeft, 26, "start", plot.title).append_attribute("font-size") = 16;
  Axis x(kLeft, kRight), y(kBottom, kTop);
  add_axes(svg, plot, x, y);

  pugi::xml_node legend = add_text(svg, kLeft, kTop - 14, "start", "");
  const auto slots = static_cast<double>(std::ranges::count(plot.series, Plot::Mark::kBars, &Plot::Series::mark));
  double slot = 0;
  for (std::size_t i = 0; const Plot::Series& series : plot.series) {
    const char* colour = kColours[i++ % kColours.size()];
    const bool bars = series.mark == Plot::Mark::kBars;
    add(svg, "path",
        {{"d", outline(series, x, y, slot, slots)},
         {"fill", bars ? colour : "none"},
         {"stroke", bars ? "none" : colour},
         {"stroke-width", series.mark == Plot::Mark::kDots ? "8" : "2"},
         {"stroke-linecap", "round"}});
    slot += bars ? 1 : 0;
    if (series.name.empty()) continue;
    add(legend, "tspan", {{"fill", colour}, {"dx", i > 1 ? "16" : "0"}}).text() = ("■ " + series.name).c_str();
  }
  std::ostringstream out;
  document.save(out, " ", pugi::format_default | pugi::format_skip_control_chars);
  return out.str();
}

}  // namespace neume
