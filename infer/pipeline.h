#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "infer/device_choice.h"
#include "infer/job.h"
#include "infer/lane.h"
#include "infer/layout.h"

namespace neume {

class JobRun;
class LanePool;

/// The one way from samples to a row of numbers for each frame, on any device.
///
/// Recordings are cut into chunks with halos, the chunks are laid on tapes, and tapes run through the stages in lanes;
/// infer/layout.h says how many of each. A frame's result depends on neither its chunk nor its batch. Lanes are kept
/// from one job to the next, and jobs that run at once each have their own: one job for each processor, or one on a
/// GPU.
class Pipeline {
 public:
  /// With 0 threads, takes every processor.
  Pipeline(Stages stages, DeviceChoice device, int threads);
  /// Runs every job in this layout.
  Pipeline(Stages stages, const Layout& layout);
  ~Pipeline();

  /// Each sink gets rows of `Stages::width()` floats.
  void run(const Job& job, const SinkFactory<float>& make_sink);

 private:
  using Lanes = std::unique_ptr<LanePool>;

  Lanes take_turn(JobRun& run);
  void end_turn(Lanes lanes);
  void forget_lanes_after_fork();
  void prepare(Lanes& lanes, const Job& job, const JobSize& size);
  void adopt(Lanes& lanes, const Layout& layout) const;

  Stages stages_;
  DeviceChoice device_;
  int threads_ = 1;
  std::optional<Layout> fixed_layout_;
  std::atomic<std::size_t> gpu_free_bytes_ = 0;  ///< Before this pipeline took any.

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable turn_ended_;
  std::vector<Lanes> idle_;  ///< One for each job that may still start; null until a job has built them.
  int process_ = 0;          ///< The one that built them.
};

}  // namespace neume
