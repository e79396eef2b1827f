#include "train/trainer.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>
#include <utility>

#include "base/failures.h"
#include "base/progress.h"
#include "infer/device_choice.h"
#include "models/torch_device.h"
#include "models/weights.h"
#include "train/allocator.h"
#include "train/freezing.h"
#include "train/run_folder.h"
#include "train/start_from.h"
#include "train/stepper.h"

namespace neume {
namespace {

using Clock = std::chrono::steady_clock;

/// The config as one process of the team follows it, with `train.parts` and its share of the threads filled in.
Config share_of(Config config, const Team& team) {
  TrainOptions& options = config.train;
  if (options.parts == 0) options.parts = team.size;
  if (options.parts % team.size != 0) {
    fail("train.parts is {}, which {} processes cannot share evenly", options.parts, team.size);
  }
  if (options.batch % options.parts != 0 || options.batch / options.parts < 2) {
    fail("train.batch is {0}, but it is cut into {1} parts; use a multiple of {1}, from {2} up", options.batch,
         options.parts, 2 * options.parts);
  }
  if (const int most = std::numeric_limits<int>::max() / options.parts; options.steps > most) {
    fail("train.steps is {}; with {} parts, use at most {}", options.steps, options.parts, most);
  }
  if (config.threads == 0 && team.local_size > 1) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / team.local_size;
    config.threads = std::clamp(share, 1, available_threads());
  }
  return config;
}

/// To a task, each part of a batch is a step of its own.
Config by_parts(Config config) {
  config.train.batch /= config.train.parts;
  config.train.steps *= config.train.parts;
  return config;
}

/// Unless the config names one GPU, the processes of a machine take those that they see in turn.
Device open_own_device(const Config& config, const Team& team) {
  DeviceChoice choice = parse_device(config.device);
  if (team.local_rank > 0 && !config.device.contains(':') && takes_gpu(choice, true)) {
    choice.index = team.local_rank % std::max(1, static_cast<int>(usable_gpus().size()));
  }
  return open_torch_device(choice, config.threads);
}

/// Puts the first or the saved weights into the task's network, and returns its optimiser.
Optimiser take_up(RunState& state, Task& task, const Config& config, const Team& team) {
  freeze_all_but(task.network(), config.train.only);
  if (state.step == 0) {
    if (!config.start_from.empty()) state.earlier_data = adopt_first_weights(task, config, team.leads());
    return {task.network(), config.train};
  }
  return naming(run_state_file(config).string(), [&] {
    const Checkpoint saved{.architecture = "this run", .weights = std::exchange(state.arrays, {})};
    load_weights(task.network(), saved);
    Optimiser optimiser(task.network(), config.train);
    optimiser.restore(saved);
    return optimiser;
  });
}

class Trainer {
 public:
  /// Only the leader has a `folder`.
  Trainer(const Config& config, Team& team, Task& task, const Device& device, const RunFolder* folder, RunState state)
      : config_(config),
        team_(team),
        task_(task),
        folder_(folder),
        state_(std::move(state)),
        optimiser_(take_up(state_, task, config, team)),
        stepper_(config, task, optimiser_, team, device) {}

  std::string run() {
    if (team_.leads()) log_ = folder_->begin(state_.step);
    const TrainOptions& options = config_.train;
    bool save_is_due = false;
    while (state_.step < options.steps) {
      stepper_.take(state_.step++);
      if (team_.leads()) progress_.update(static_cast<double>(state_.step) / options.steps, note_);
      // Weights that give no finite gradient must not replace good ones, so a save waits for a step that works.
      save_is_due |= state_.step % options.save_every == 0;
      const bool saves = state_.step == options.steps || (save_is_due && !stepper_.skipped_last());
      if (saves || state_.step % options.log_every == 0) log();
      if (saves) save();
      save_is_due &= !saves;
    }
    progress_.erase();
    if (!team_.leads()) return {};
    return folder_->finish(state_with_arrays(), checkpoint(), [this](Checkpoint& last) { return task_.finish(last); });
  }

 private:
  void log() {
    const Stepper::Tally tally = stepper_.collect();
    const double speed = (state_.step - timed_step_) / std::chrono::duration<double>(Clock::now() - timed_).count();
    restart_clock();
    if (!team_.leads()) return;
    log_->add(state_.step, {{"loss", tally.loss},
                            {"gradient_norm", tally.gradient_norm},
                            {"learning_rate", learning_rate_at(state_.step - 1, config_.train)},
                            {"skipped", tally.skipped},
                            {"steps_per_s", speed}});
    note_ = fmt::format("loss {:.3f}", tally.loss);
    // A run too short to reach the limit must not end on such weights either.
    const bool ends_badly = state_.step == config_.train.steps && tally.in_a_row > 1;
    if (tally.most_in_a_row >= config_.train.max_skipped || ends_badly) {
      give_up(fmt::format("{} steps in a row had no finite gradient", tally.most_in_a_row));
    }
  }

  void save() {
    if (team_.leads()) {
      const Checkpoint last = checkpoint();
      for (const auto& [name, array] : last.weights) {
        if (!as_tensor(array).isfinite().all().item<bool>()) give_up(fmt::format("weight {} was not finite", name));
      }
      const std::optional<double> score = config_.train.validate ? task_.validate(last) : std::nullopt;
      if (score) log_->add(state_.step, {{"validation", *score}});
      const bool is_best = score > state_.best_score;
      if (is_best) state_.best_score = score;
      folder_->save(state_with_arrays(), last, is_best);
    }
    team_.meet();
    restart_clock();
  }

  [[noreturn]] void give_up(const std::string& cause) const {
    fail("{}: stopped at step {}, as {}; lower train.learning_rate. What was saved before is kept",
         config_.run.string(), state_.step, cause);
  }

  Checkpoint checkpoint() {
    optimiser_.swap_average();
    Checkpoint checkpoint = task_.checkpoint();
    optimiser_.swap_average();
    for (const std::string& name : state_.earlier_data) {
      if (std::ranges::count(checkpoint.training_data, name) == 0) checkpoint.training_data.push_back(name);
    }
    return checkpoint;
  }

  RunState state_with_arrays() const {
    RunState state = state_;
    state.arrays = weights_of(task_.network());
    state.arrays.merge(optimiser_.state());
    return state;
  }

  void restart_clock() {
    timed_ = Clock::now();
    timed_step_ = state_.step;
  }

  const Config& config_;
  Team& team_;
  Task& task_;
  const RunFolder* folder_;
  RunState state_;  ///< With no arrays.
  Optimiser optimiser_;
  Stepper stepper_;
  std::optional<MetricsLog> log_;
  Progress progress_{"Training"};
  std::string note_;
  Clock::time_point timed_ = Clock::now();
  int timed_step_ = state_.step;
};

std::string train_from(RunState state, const Config& config, Team& team, const RunFolder* folder) {
  keep_freed_memory();
  const Device device = open_own_device(config, team);
  const OnDevice on_device(device);
  at::globalContext().setAllowTF32CuBLAS(device.is_cuda() && !config.train.force_fp32);
  at::globalContext().setAllowTF32CuDNN(!config.train.force_fp32);
  // The leader goes first, and so fills the store for all.
  if (!team.leads()) team.meet();
  seed_draw(config.seed, -1);
  const Config for_task = by_parts(config);
  const std::unique_ptr<Task> task = make_task(for_task, device);
  if (team.leads()) team.meet();
  return Trainer(config, team, *task, device, folder, std::move(state)).run();
}

}  // namespace

std::string train(const Config& config, bool resume) {
  const std::unique_ptr<Team> team = join_team();
  const Config share = share_of(config, *team);
  const auto folder = team->leads() ? std::make_unique<RunFolder>(config, resume) : nullptr;
  team->meet();
  RunState state = read_run_state(config);
  if (!team->agrees_on(std::hash<std::string>()(fmt::format("{}{}", config.resolved, state.step)))) {
    fail("{}: the processes were given different settings, or do not all see this folder", config.run.string());
  }
  const std::string report = state.finished ? "" : train_from(std::move(state), share, *team, folder.get());
  team->disband();
  return team->leads() ? fmt::format("Trained {} steps into {}\n{}", config.train.steps, config.run.string(), report)
                       : "";
}

}  // namespace neume
