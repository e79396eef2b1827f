#include "train/trainer.h"

#include <chrono>

#include "base/progress.h"
#include "infer/device_choice.h"
#include "models/torch_device.h"
#include "models/weights.h"
#include "train/optimiser.h"
#include "train/run_folder.h"
#include "train/task.h"

namespace neume {
namespace {

using Clock = std::chrono::steady_clock;

/// Steps run plainly before one is recorded, so that the libraries have made their plans and allocations.
constexpr int kStepsBeforeRecording = 2;

/// All that is random in a step follows from this, so a resumed run draws the batches of an unbroken one.
void seed_step(int seed, int step) {
  // LibTorch's CPU generator keeps only 32 bits; the odd multiplier sets different seeds' steps far apart in them.
  torch::manual_seed(static_cast<std::uint32_t>(seed) * 2654435761U + static_cast<std::uint32_t>(step));
}

class Trainer {
 public:
  Trainer(const Config& config, Device device, RunFolder folder)
      : config_(config),
        device_(std::move(device)),
        folder_(std::move(folder)),
        task_(make_task(config, device_)),
        optimiser_(task_->network(), config.train),
        totals_(torch::zeros({2}, torch_device(device_))) {
    if (!config.start_from.empty() && !folder_.has_state()) adopt_first_weights();
    if (auto saved = folder_.restore()) {
      const Checkpoint weights{.architecture = "this run", .weights = std::move(saved->arrays)};
      load_weights(task_->network(), weights);
      optimiser_.restore(weights);
      step_ = logged_step_ = saved->step;
      best_score_ = saved->best_score;
    }
  }

  void run() {
    const TrainOptions& options = config_.train;
    logged_time_ = Clock::now();
    while (step_ < options.steps) {
      take_step();
      const bool saves = step_ % options.save_every == 0 || step_ == options.steps;
      if (saves || step_ % options.log_every == 0) log();
      if (saves) save();
    }
  }

 private:
  void adopt_first_weights() {
    const std::string file = config_.start_from.string();
    const auto fresh = adopt_weights(task_->network(), read_safetensors(file).arrays);
    if (fresh.size() == weights_of(task_->network()).size()) fail("{}: none of its weights fit the network", file);
    if (!fresh.empty()) progress_.print(fmt::format("{}: it has nothing that fits {}", file, fmt::join(fresh, ", ")));
  }

  void take_step() {
    if (task_->seek(step_)) recorded_ = nullptr;
    const auto work = [this] {
      const torch::Tensor loss = task_->loss();
      const torch::Tensor skipped = optimiser_.step(loss);
      totals_ += torch::stack({loss.detach().masked_fill(skipped > 0, 0), skipped});
    };
    if (!recorded_ && ++plain_steps_ > kStepsBeforeRecording) recorded_ = record_tensor_work(device_, work);
    seed_step(config_.seed, step_);
    optimiser_.schedule(step_);
    recorded_ ? recorded_() : work();
    ++step_;
  }

  void log() {
    const std::vector<float> totals = to_array(totals_).values;
    const int steps = step_ - logged_step_;
    const auto skipped = static_cast<int>(totals[1]);
    if (skipped == steps) {
      fail("{}: no gradient was finite in steps {} to {}; lower train.learning_rate. What was saved before is kept",
           config_.run.string(), logged_step_ + 1, step_);
    }
    const double loss = totals[0] / static_cast<double>(steps - skipped);
    const double speed = steps / std::chrono::duration<double>(Clock::now() - logged_time_).count();
    folder_.log(fmt::format(R"({{"step": {}, "loss": {:.5f}, "skipped": {}, "steps_per_s": {:.3f}}})", step_, loss,
                            skipped, speed));
    progress_.update(static_cast<double>(step_) / config_.train.steps, fmt::format("loss {:.3f}", loss));
    totals_.zero_();
    logged_step_ = step_;
    logged_time_ = Clock::now();
  }

  void save() {
    const Checkpoint checkpoint = task_->checkpoint();
    const std::optional<double> score = config_.train.validate ? task_->validate(checkpoint) : std::nullopt;
    const bool is_best = score > best_score_;
    if (is_best) best_score_ = score;
    if (score) folder_.log(fmt::format(R"({{"step": {}, "validation": {:.5f}}})", step_, *score));
    RunState state{step_, best_score_, checkpoint.weights};
    state.arrays.merge(optimiser_.state());
    folder_.save(state, checkpoint, is_best);
    logged_time_ = Clock::now();
  }

  const Config& config_;
  Device device_;
  RunFolder folder_;
  std::unique_ptr<Task> task_;
  Optimiser optimiser_;
  torch::Tensor totals_;  ///< The loss, and the steps skipped, since the last line of the log.
  std::function<void()> recorded_;
  Progress progress_{"Training"};
  int step_ = 0, plain_steps_ = 0, logged_step_ = 0;
  Clock::time_point logged_time_;
  std::optional<double> best_score_;
};

}  // namespace

void train(const Config& config, bool resume) {
  RunFolder folder(config, resume);
  const Device device = open_torch_device(parse_device(config.device), config.threads);
  const OnDevice on_device(device);
  seed_step(config.seed, -1);
  Trainer(config, device, std::move(folder)).run();
}

}  // namespace neume
