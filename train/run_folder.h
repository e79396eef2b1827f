#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/folder_lock.h"
#include "train/config.h"
#include "train/log/metrics_log.h"

namespace neume {

/// All that a run needs to go on from a step.
struct RunState {
  static constexpr int kFormatVersion = 1;

  int step = 0;           ///< The steps done.
  bool finished = false;  ///< Whether the checkpoints have been made ready to use.
  std::optional<double> best_score;
  std::vector<std::string> earlier_data;  ///< What the first weights were trained on.
  Arrays arrays;                          ///< The network's and the optimiser's.
};

std::filesystem::path run_state_file(const Config& config);
std::filesystem::path last_checkpoint_file(const Config& config);

/// The state that was saved last, or that of step 0. Throws an `Error` that says why it cannot be used.
RunState read_run_state(const Config& config);

/// The files of a training run, for the one process that writes them. docs/training.md lists them.
class RunFolder {
 public:
  /// Throws an `Error` if another process is writing the folder; or if it holds a run, unless `resume` is set and that
  /// run has the same config.
  RunFolder(const Config& config, bool resume);

  /// Starts writing, and returns the log as it was at `step`.
  MetricsLog begin(int step) const;

  void save(const RunState& state, const Checkpoint& checkpoint, bool is_best) const;

  /// Rewrites each checkpoint as `finish_checkpoint` leaves it, and returns the lines that it gave.
  std::string finish(RunState state, const Checkpoint& last,
                     const std::function<std::string(Checkpoint&)>& finish_checkpoint) const;

 private:
  void write_state(const RunState& state) const;

  std::filesystem::path folder_;
  std::string config_;
  FolderLock lock_;
};

}  // namespace neume
