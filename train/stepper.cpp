#include "train/stepper.h"

#include <utility>

#include "models/torch_device.h"

namespace neume {
namespace {

/// Work runs plainly this often before it is recorded, so that the libraries have made their plans and allocations.
constexpr int kRunsBeforeRecording = 2;

}  // namespace

void seed_draw(int seed, int draw) {
  // LibTorch's CPU generator keeps only 32 bits; the odd multiplier sets different seeds' draws far apart in them.
  torch::manual_seed(static_cast<std::uint32_t>(seed) * 2654435761U + static_cast<std::uint32_t>(draw));
}

const std::function<void()>& Stepper::Repeated::ready(const Device& device) {
  if (!recorded && ++plain_runs > kRunsBeforeRecording) recorded = record_tensor_work(device, work);
  return recorded ? recorded : work;
}

Stepper::Stepper(const Config& config, Task& task, Optimiser& optimiser, Team& team, Device device)
    : config_(config), task_(task), optimiser_(optimiser), team_(team), device_(std::move(device)) {
  for (torch::Tensor* number : {&step_loss_, &losses_, &norms_, &skipped_, &in_a_row_, &most_in_a_row_}) {
    *number = torch::zeros({}, torch_device(device_));
  }
}

void Stepper::take(int step) {
  const int parts = config_.train.parts;
  for (int part = team_.rank; part < parts; part += team_.size) {
    const int draw = step * parts + part;
    if (task_.seek(draw)) draw_.recorded = nullptr;
    const auto& learn = draw_.ready(device_);
    seed_draw(config_.seed, draw);
    learn();
  }
  team_.sum(values_of(optimiser_.gradient()), device_);
  optimiser_.schedule(step);
  update_.ready(device_)();
  ++steps_;
}

void Stepper::learn_from_draw() {
  const torch::Tensor loss = task_.loss() / config_.train.parts;
  optimiser_.accumulate(loss);
  step_loss_ += loss.detach();
}

void Stepper::update() {
  const torch::Tensor norm = optimiser_.step();
  const torch::Tensor skipped = ~norm.isfinite();
  losses_ += step_loss_.masked_fill(skipped, 0);
  norms_ += norm.masked_fill(skipped, 0);
  skipped_ += skipped;
  most_in_a_row_.clamp_min_(in_a_row_.add_(1).mul_(skipped));
  step_loss_.zero_();
}

Stepper::Tally Stepper::collect() {
  team_.sum(values_of(losses_), device_);
  const int skipped = skipped_.item<int>();
  const double taken = std::exchange(steps_, 0) - skipped;
  const Tally tally{losses_.item<double>() / taken, norms_.item<double>() / taken, skipped, in_a_row_.item<int>(),
                    most_in_a_row_.item<int>()};
  for (const torch::Tensor& total : {losses_, norms_, skipped_}) total.zero_();
  return tally;
}

bool Stepper::skipped_last() const { return in_a_row_.item<int>() > 0; }

}  // namespace neume
