#pragma once

#include <string>
#include <vector>

namespace neume {

/// A chart with one pair of linear axes, which fit the data.
struct Plot {
  struct Point {
    double x = 0, y = 0;
  };
  enum class Mark {
    kLine,
    kBars,  ///< From zero, centred on evenly spaced x. The bars of several series stand side by side.
    kDots,
  };
  struct Series {
    std::string name;  ///< For the legend, unless it is empty.
    Mark mark = Mark::kLine;
    std::vector<Point> points;
  };

  std::string title, x_label, y_label;
  std::vector<Series> series;
};

/// The bytes of an SVG file.
std::string format_svg(const Plot& plot);

}  // namespace neume
