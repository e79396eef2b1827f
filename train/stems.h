#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "train/commands.h"
#include "train/data_sets.h"

/// Songs whose voice and backing are known apart, and a separator's score on them.
namespace neume {

/// Of one length, and each at a root mean square of 1 unless it is silent. One that the set lacks is empty.
struct Stems {
  std::vector<float> voice, backing;
};

Stems read_stems(const DataSet& set, const Recording& recording);

struct SeparationScore {
  std::string set;
  std::size_t songs = 0;
  double mean_db = 0, median_db = 0;  ///< Of the SDR gained, over songs.
};

/// Covers each set that has both stems, and songs in `split`. Leaves out songs in which a stem is silent.
std::vector<SeparationScore> score_separator(const Checkpoint& checkpoint, const Config& config, Split split);

/// Those scores, as `neume benchmark` gives them.
Findings benchmark_separator(const Checkpoint& checkpoint, const Config& config, Split split);

}  // namespace neume
