#pragma once

#include <array>
#include <string_view>

#include "train/benchmark.h"

/// What Wang and Jang (ICASSP 2021) report.
namespace neume {

/// By `Metric`; 0 where the paper has no figure.
using Percentages = std::array<double, kMetricNames.size()>;

/// Tables 2 and 3: their EfficientNet-b0 on one split.
struct PaperFigures {
  std::string_view set;
  Split split;
  std::size_t songs;
  Percentages f1_percent;
};

inline constexpr std::array<PaperFigures, 6> kPaperFigures{{
    {"mir-st500", Split::kTest, 100, {75.44, 84.82, 66.63, 45.78}},
    {"mir-st500", Split::kTrain, 400, {78.76, 0, 74.39, 60.00}},
    {"ismir2014", Split::kTest, 38, {79.16, 92.57, 63.63, 49.55}},
    {"tonas", Split::kTest, 72, {42.41, 0, 19.65, 9.57}},
    {"rwc", Split::kTest, 94, {69.29, 80.01, 10.32, 6.11}},
    {"dali", Split::kTest, 4726, {44.35, 66.87, 9.80, 3.61}},
}};

/// Tables 4 and 5: the methods that they compare it with, on a test split.
struct PaperRival {
  std::string_view set, method;
  Percentages f1_percent;
};

inline constexpr std::array<PaperRival, 3> kPaperRivals{{
    {"mir-st500", "Baseline", {61.18, 0, 39.24, 24.81}},
    {"ismir2014", "Tony", {73, 0, 68, 50}},
    {"ismir2014", "Fu and Su", {78.6, 0, 0, 59.4}},
}};

/// Null if the paper has none for that split.
inline const PaperFigures* paper_figures(const DataSet& set, Split split) {
  for (const PaperFigures& figures : kPaperFigures) {
    if (figures.set == set.published && figures.split == split) return &figures;
  }
  return nullptr;
}

/// Never so for DALI, of which the authors scored the songs that they could download, and did not say which.
inline bool has_papers_songs(const SetResult& result) {
  const PaperFigures* paper = paper_figures(*result.set, result.split);
  return paper != nullptr && result.is_published_split && result.report.songs.size() == paper->songs;
}

}  // namespace neume
