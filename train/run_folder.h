#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "train/config.h"

namespace neume {

/// All that a run needs to go on from a step.
struct RunState {
  int step = 0;  ///< The steps done.
  std::optional<double> best_score;
  Arrays arrays;  ///< The network's and the optimiser's.
};

/// The files of a training run. docs/training.md lists them.
class RunFolder {
 public:
  static constexpr int kFormatVersion = 1;

  /// Throws an `Error` if the folder holds a run, unless `resume` is set and that run has the same config.
  RunFolder(const Config& config, bool resume);

  bool has_state() const;

  /// The state saved last, if any. Drops the log's lines from after it.
  std::optional<RunState> restore();

  void log(const std::string& json_line);
  void save(const RunState& state, const Checkpoint& checkpoint, bool is_best);

 private:
  std::filesystem::path folder_;
  std::string config_;
  std::string log_;
};

}  // namespace neume
