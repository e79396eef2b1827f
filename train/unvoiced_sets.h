#pragma once

#include <span>
#include <vector>

#include "models/unvoiced.h"
#include "notes/unvoiced_frames.h"
#include "train/commands.h"
#include "train/config.h"

/// Data sets whose frames are labelled as unvoiced or not, and a classifier's scores on them.
namespace neume {

struct UnvoicedClip {
  const DataSet* set = nullptr;
  torch::Tensor features_TF;  ///< On the CPU.
  UnvoicedFrames labels;
};

/// The clips of one split, with the features of `reader`, appended to `clips`. Throws if they then take more than
/// `train.memory_gb`.
void read_unvoiced_clips(const UnvoicedModule& reader, const Config& config, const DataSet& set, Split split,
                         std::vector<UnvoicedClip>& clips);

std::vector<JudgedClip> judge_clips(UnvoicedModule& module, std::span<const UnvoicedClip> clips);

/// What `neume benchmark` prints for a classifier: each set's labelled segments, and the scores on `split`.
Findings benchmark_unvoiced(const Checkpoint& checkpoint, const Config& config, Split split);

}  // namespace neume
