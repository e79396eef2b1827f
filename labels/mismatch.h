#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "neume/note.h"

/// Faults of a whole file of labels, seen by comparing it with the notes that a transcriber heard. Notes are in order
/// of onset.
namespace neume {

/// A smaller shift is a matter of convention, and within the tolerance of the metrics.
inline constexpr double kMinReportedShiftS = 0.05;

/// What to add to the labels' times so that most of them meet a heard note of their pitch class. Nothing if no shift
/// stands out, as when the labels are few or belong to another song.
std::optional<double> measure_shift(std::span<const Note> labels, std::span<const Note> heard);

/// What is wrong with the labels as a whole, such as "the labels are 0.480 s early" or "the labels are 1 octave above
/// what is sung". Empty if nothing is.
std::vector<std::string> find_mismatches(std::span<const Note> labels, std::span<const Note> heard);

/// "the labels are 0.480 s early", for a shift of 0.48.
std::string describe_shift(double shift_s);

}  // namespace neume
