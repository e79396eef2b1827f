#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/plot.h"
#include "infer/unvoiced.h"
#include "labels/adjust.h"

/// What `neume labels adjust` says of a data set.
namespace neume {

struct AdjustedSong {
  std::string id;
  std::vector<UnvoicedSegment> segments;  ///< As found.
  Adjustment adjustment;
};

struct AdjustReport {
  double limit_s = kAdjustLimitS;
  UnvoicedDecoding decoding;
  std::vector<AdjustedSong> songs;
  std::vector<JudgedClip> judged;  ///< The songs whose frames are labelled too.
};

/// A table of every move, and then the counts of Wang and Jang's section 4.1.
std::string adjust_report_as_text(const AdjustReport& report);
std::string adjust_report_as_json(const AdjustReport& report);

inline constexpr std::array kAdjustPlotFiles{"durations.svg", "precision-recall.svg", "distances.svg"};

/// Their Figures 1, 3 and 4. Figure 3 is of the judged songs, or else of the clips that set the classifier's prior.
std::array<Plot, kAdjustPlotFiles.size()> adjust_plots(const AdjustReport& report);

}  // namespace neume
