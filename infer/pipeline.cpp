#include "infer/pipeline.h"

#include "base/error.h"
#include "infer/job_run.h"

namespace neume {

Pipeline::Pipeline(Stages stages, DeviceChoice device, int threads)
    : stages_(std::move(stages)), device_(device), threads_(threads == 0 ? available_threads() : threads) {
  check_threads(threads);
  if (device.kind == DeviceChoice::Kind::kCuda) gpu_free_bytes_ = Device::cuda(device.index).free_bytes();
}

Pipeline::Pipeline(Stages stages, const Layout& layout) : stages_(std::move(stages)), fixed_layout_(layout) {}

Pipeline::~Pipeline() = default;

void Pipeline::run(const Job& job, const SinkFactory<float>& make_sink) {
  if (job.channel < -1) fail<UsageError>("channel is {}; count from 0, or use -1 for all", job.channel);
  if (job.sources.empty()) return;
  const std::scoped_lock lock(turn_);
  JobRun run(job, make_sink, stages_.level == Level::kPeak);
  prepare(job, run.measure());
  try {
    run.run(*lanes_);
  } catch (...) {
    lanes_.reset();  // One of them may be broken.
    throw;
  }
}

void Pipeline::prepare(const Job& job, const JobSize& size) {
  if (fixed_layout_) return adopt(*fixed_layout_);
  if (takes_gpu(device_, cpu_seconds(size, stages_.model_flop, threads_))) {
    try {
      if (gpu_free_bytes_ == 0) gpu_free_bytes_ = Device::cuda(device_.index).free_bytes();
      return adopt(gpu_layout(size, threads_, device_.index, gpu_free_bytes_));
    } catch (const Error& error) {
      if (device_.kind != DeviceChoice::Kind::kAuto) throw;
      if (job.on_warning) job.on_warning(fmt::format("{}; using the CPU instead", error.what()));
    }
  }
  adopt(cpu_layout(size, threads_));
}

void Pipeline::adopt(const Layout& layout) {
  if (lanes_ && lanes_->layout() == layout) return;
  lanes_.reset();
  lanes_ = std::make_unique<LanePool>(stages_, layout);
}

}  // namespace neume
