#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "infer/checkpoint.h"
#include "infer/chunks.h"
#include "infer/device_choice.h"
#include "infer/frame_model.h"
#include "infer/tape.h"
#include "kernels/cqt.h"

namespace neume {

/// What is computed for each frame: the CQT, then a level and a model if there are any.
struct Stages {
  Cqt::Output cqt = Cqt::Output::kMagnitude;
  std::optional<Level> level;
  std::function<std::unique_ptr<FrameModel>(const Device& device, std::size_t max_rows)> make_model;
  int model_outputs = 0;
  double model_flop = 0;  ///< For a frame, roughly. It decides whether a job repays starting a GPU.
  double repays_gpu_s = kRepaysGpuS;

  int cqt_width() const { return cqt == Cqt::Output::kComplex ? 2 * kBins : kBins; }
  /// The floats that a frame gives.
  int width() const { return make_model ? model_outputs : cqt_width(); }
};

/// The stages on one device, with their memory. One thread uses a lane at a time.
///
/// When the device runs out of memory, the lane rebuilds itself at half the size and takes each tape in overlapping
/// pieces. It throws `OutOfMemory` only when a piece would be no longer than its halo.
class Lane {
 public:
  /// Takes up to `max_rows` at once, or twice the halo if that is more. With `staged`, which a GPU needs, rows are
  /// copied to memory of the lane's own, so that pieces of the full size can replay a recording of the kernels.
  Lane(const Stages& stages, Device device, std::int64_t max_rows, bool staged);
  ~Lane();

  const Device& device() const { return device_; }
  const Halo& halo() const { return halo_; }

  /// Computes the outputs of each row of `tape` but those of the halo at either end.
  void run(Tape& tape);

 private:
  class Workspace;

  void build(std::int64_t max_rows);
  std::int64_t halved(std::int64_t rows) const { return halo_.total() + (rows - halo_.total()) / 2; }

  const Stages& stages_;
  Device device_;
  bool staged_;
  Halo halo_ = halo_for({}, false);  ///< The least there can be, until a model has been built.
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace neume
