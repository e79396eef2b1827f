#pragma once

#include <optional>
#include <vector>

#include "notes/frame.h"
#include "notes/report.h"
#include "train/config.h"

/// Scores a checkpoint on a split, by the same way to notes as `neume transcribe`.
namespace neume {

/// A network's frames for the songs of one set. Any thresholds can be tried on them without running it again.
struct HeardSet {
  const DataSet* set = nullptr;
  std::vector<Song> references;
  std::vector<std::vector<Frame>> frames;  ///< For each reference.
  std::size_t missing_songs = 0;
};

enum class Scope {
  kSinging,  ///< The sets that have notes, unless a model made them.
  kAll,      ///< Those, and the sets in which nobody sings.
};

/// Covers each set in `scope` that has songs in `split`.
std::vector<HeardSet> hear_split(const Checkpoint& checkpoint, const Config& config, Split split, Scope scope);

Report score_set(const HeardSet& heard, const DecoderOptions& decoder);
double notes_per_minute(const HeardSet& heard, const DecoderOptions& decoder);

/// The mean, over sets, of the validation F1 of COn, COnP and COnPOff.
std::optional<double> validation_score(const Checkpoint& checkpoint, const Config& config);

struct ThresholdScore {
  float threshold = 0;
  double f1 = 0;  ///< The mean over sets.
};

struct ThresholdSearch {
  DecoderOptions best;
  std::vector<ThresholdScore> onset;    ///< COn F1 at each onset threshold.
  std::vector<ThresholdScore> silence;  ///< Then COnPOff F1 at each silence threshold, unless the paper's rules fix it.
};

/// Tries thresholds from 0.02 to 0.98.
ThresholdSearch search_thresholds(const Checkpoint& checkpoint, const Config& config, Split split);

}  // namespace neume
