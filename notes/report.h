#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "notes/metrics.h"
#include "notes/note_files.h"

namespace neume {

/// `kWideOnset` is COn at 100 ms, whatever the onset tolerance.
enum Metric : std::size_t { kOnset, kWideOnset, kOnsetPitch, kOnsetPitchOffset, kOffset };
inline constexpr std::array<std::string_view, 5> kMetricNames{"COn", "COn@100ms", "COnP", "COnPOff", "COff"};
/// Those of notes/error_kinds.h, and `count_octave_errors`.
inline constexpr std::array<std::string_view, 5> kErrorNames{"split", "merged", "spurious", "missed", "octave"};

struct SongScores {
  std::string id;
  std::size_t reference_notes = 0, estimate_notes = 0;
  std::array<Score, kMetricNames.size()> scores;
  std::array<std::size_t, kErrorNames.size()> errors{};
};

/// The scores of a set of songs.
struct Report {
  Tolerances tolerances;
  std::vector<SongScores> songs;
  SongScores overall;  ///< The mean of the songs' scores, and the sums of their counts.
  /// Names and values that the caller wants stated with the scores, such as the model or a shift of the labels.
  std::vector<std::pair<std::string, std::string>> conditions;
  /// One line each, for stderr: the songs that are empty, or on one side only.
  std::vector<std::string> warnings;
};

/// Scores each reference against the estimate with the same id, or as zero if there is none. Estimates with no
/// reference are left out.
Report score_songs(std::span<const Song> references, std::span<const Song> estimates,
                   const Tolerances& tolerances = {});

/// A table of percentages: a row for each song, and one for their mean; then the errors of each kind.
std::string report_as_text(const Report& report);

/// `{"COn": {"precision", "recall", "f1"}, "COnP", "COnPOff", "COn@100ms", ..., "songs": {id: the same}}`, as
/// fractions.
std::string report_as_json(const Report& report);

}  // namespace neume
