#include "infer/pipeline.h"

#include <unistd.h>

#include <chrono>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "infer/job_run.h"

namespace neume {

Pipeline::Pipeline(Stages stages, DeviceChoice device, int threads)
    : stages_(std::move(stages)), device_(device), threads_(threads == 0 ? available_threads() : threads) {
  check_threads(threads);
  if (device.kind == DeviceChoice::Kind::kCuda) gpu_free_bytes_ = Device::cuda(device.index).free_bytes();
  idle_.resize(device.kind == DeviceChoice::Kind::kCuda ? 1 : available_threads());
}

Pipeline::Pipeline(Stages stages, const Layout& layout) : stages_(std::move(stages)), fixed_layout_(layout), idle_(1) {}

Pipeline::~Pipeline() { forget_lanes_after_fork(); }

void Pipeline::run(const Job& job, const SinkFactory<float>& make_sink) {
  if (job.channel < -1) fail<UsageError>("channel is {}; count from 0, or use -1 for all", job.channel);
  if (job.sources.empty()) return;
  JobRun run(job, make_sink, stages_.level == Level::kPeak);
  const JobSize size = run.measure();
  Lanes lanes = take_turn(run);
  try {
    prepare(lanes, job, size);
    run.run(*lanes);
  } catch (...) {
    lanes.reset();  // One of them may be broken.
    end_turn(nullptr);
    throw;
  }
  end_turn(std::move(lanes));
}

Pipeline::Lanes Pipeline::take_turn(JobRun& run) {
  for (;; run.stop_if_asked()) {
    std::unique_lock lock(mutex_);
    if (!turn_ended_.wait_for(lock, std::chrono::milliseconds(50), [&] { return !idle_.empty(); })) continue;
    forget_lanes_after_fork();
    Lanes lanes = std::move(idle_.back());
    idle_.pop_back();
    return lanes;
  }
}

void Pipeline::end_turn(Lanes lanes) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(lanes));
  turn_ended_.notify_one();
}

/// A forked process has the lanes but not their threads, so it can neither use them nor wait for them to end.
void Pipeline::forget_lanes_after_fork() {
  if (std::exchange(process_, getpid()) == getpid()) return;
  for (Lanes& lanes : idle_) std::ignore = lanes.release();
}

void Pipeline::prepare(Lanes& lanes, const Job& job, const JobSize& size) {
  if (fixed_layout_) return adopt(lanes, *fixed_layout_);
  if (takes_gpu(device_, cpu_seconds(size, stages_.model_flop, threads_) >= stages_.repays_gpu_s)) {
    try {
      if (gpu_free_bytes_ == 0) gpu_free_bytes_ = Device::cuda(device_.index).free_bytes();
      return adopt(lanes, gpu_layout(size, threads_, device_.index, gpu_free_bytes_));
    } catch (const Error& error) {
      if (device_.kind != DeviceChoice::Kind::kAuto) throw;
      if (job.on_warning) job.on_warning(fmt::format("{}; using the CPU instead", error.what()));
    }
  }
  adopt(lanes, cpu_layout(size, threads_));
}

void Pipeline::adopt(Lanes& lanes, const Layout& layout) const {
  if (lanes && lanes->layout() == layout) return;
  lanes.reset();
  lanes = std::make_unique<LanePool>(stages_, layout);
}

}  // namespace neume
