#pragma once

#include <functional>

#include "train/optimiser.h"
#include "train/task.h"
#include "train/team.h"

namespace neume {

/// Seeds LibTorch for one draw of a run. All that is random in the draw follows from this, so a resumed run, or one on
/// more processes, draws the same.
void seed_draw(int seed, int draw);

/// Takes training steps, and keeps count of how they went without waiting for the device. A batch is `train.parts`
/// draws from the task, which the team's processes share out; its loss is the mean of theirs.
class Stepper {
 public:
  /// The figures of the steps since the last `collect`. The means leave out the steps that were skipped.
  struct Tally {
    double loss = 0, gradient_norm = 0;
    int skipped = 0;
    int in_a_row = 0, most_in_a_row = 0;  ///< Steps skipped: up to now, and at worst since the process started.
  };

  Stepper(const Config& config, Task& task, Optimiser& optimiser, Team& team, Device device);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  void take(int step);

  /// These two wait for the device. The whole team must collect at once.
  Tally collect();
  bool skipped_last() const;

 private:
  /// Work that on a GPU becomes a CUDA graph.
  struct Repeated {
    const std::function<void()>& ready(const Device& device);

    std::function<void()> work, recorded;
    int plain_runs = 0;
  };

  void learn_from_draw();
  void update();

  const Config& config_;
  Task& task_;
  Optimiser& optimiser_;
  Team& team_;
  Device device_;
  Repeated draw_{[this] { learn_from_draw(); }}, update_{[this] { update(); }};
  int steps_ = 0;
  torch::Tensor step_loss_;  ///< This process's share.
  torch::Tensor losses_, norms_, skipped_, in_a_row_, most_in_a_row_;
};

}  // namespace neume
