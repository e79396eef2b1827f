#pragma once

#include <optional>
#include <vector>

#include "notes/frame.h"
#include "notes/report.h"
#include "train/data_sets.h"

/// Scores a model on a split, by the same way to notes as `neume transcribe`.
namespace neume {

/// What a model made of the songs of one set. Any thresholds can be tried on it without running the model again.
struct HeardSet {
  const DataSet* set = nullptr;
  Split split = Split::kTest;
  Recordings recordings;
  std::vector<std::vector<Frame>> frames;  ///< For each recording that is present.
  std::vector<std::vector<Note>> notes;    ///< Instead of frames, if the notes were made elsewhere.

  std::vector<Note> estimate(std::size_t song, const DecoderOptions& decoder) const;
};

/// The sets that have songs in a split, and the decoder that goes with their frames.
struct Hearing {
  DecoderOptions decoder;
  std::vector<HeardSet> sets;
};

enum class Scope {
  kSinging,  ///< The sets that have notes, unless a model made them.
  kAll,      ///< Those, and the sets in which nobody sings.
};

bool is_in_scope(const DataSet& set, Scope scope);

/// Names on standard error the songs that are missing or cannot be read, and leaves them out.
Hearing hear_split(const Checkpoint& checkpoint, const Config& config, Split split, Scope scope);

/// The mean F1 of COn, COnP and COnPOff over the songs of each set, and then over the sets.
struct MeanF1 {
  double onset = 0, onset_pitch = 0, onset_pitch_offset = 0;
};
MeanF1 mean_f1(const std::vector<HeardSet>& sets, const DecoderOptions& decoder);

/// The mean of those three on the validation split.
std::optional<double> validation_score(const Checkpoint& checkpoint, const Config& config);

}  // namespace neume
