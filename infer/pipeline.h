#pragma once

#include <memory>
#include <mutex>

#include "infer/device_choice.h"
#include "infer/job.h"
#include "infer/lane.h"
#include "infer/layout.h"

namespace neume {

class LanePool;

/// The one way from samples to a row of numbers for each frame, on any device.
///
/// Recordings are cut into chunks with halos, the chunks are laid on tapes, and tapes run through the stages in lanes;
/// infer/layout.h says how many of each. A frame's result depends on neither its chunk nor its batch. Lanes are kept
/// from one job to the next, and calls from several threads take turns.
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
  void prepare(const Job& job, const JobSize& size);
  void adopt(const Layout& layout);

  Stages stages_;
  DeviceChoice device_;
  int threads_ = 1;
  std::optional<Layout> fixed_layout_;
  std::size_t gpu_free_bytes_ = 0;  ///< Before this pipeline took any.
  std::unique_ptr<LanePool> lanes_;
  std::mutex turn_;
};

}  // namespace neume
