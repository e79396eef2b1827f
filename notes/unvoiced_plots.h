#pragma once

#include <span>
#include <string>

#include "base/plot.h"
#include "notes/unvoiced_frames.h"

namespace neume {

/// Wang and Jang's Figure 1: the cumulative distribution of the segments' durations. `labelled` may be empty.
Plot plot_unvoiced_durations(std::span<const UnvoicedSegment> found, std::span<const UnvoicedSegment> labelled);

/// Their Figure 3: precision against recall as the prior changes. `clips` says what was scored.
Plot plot_unvoiced_curve(std::span<const UnvoicedScore> curve, const std::string& clips);

}  // namespace neume
