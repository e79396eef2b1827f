#pragma once

#include <string>

#include "base/plot.h"
#include "train/evaluation.h"

namespace neume {

/// Each curve is the F1, in percent, at each value that was tried; it is empty if that search was not made.
struct ThresholdSearch {
  DecoderOptions best;
  std::vector<Plot::Point> shift_ms;  ///< COn.
  std::vector<Plot::Point> onset;     ///< Then COn, unless the notes were made elsewhere.
  std::vector<Plot::Point> silence;   ///< Then COnPOff, unless that is so or the paper's rules fix this threshold.
};

/// Tries thresholds from 0.02 to 0.98, and shifts up to 150 ms each way. Of values that tie, it takes the middle one.
ThresholdSearch search_thresholds(const Hearing& hearing, bool fit_shift = false);

/// The curves as bars of text.
std::string format_search(const ThresholdSearch& search);
/// The curves of the thresholds or, without them, that of the shift.
Plot plot_search(const ThresholdSearch& search);

}  // namespace neume
