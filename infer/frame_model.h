#pragma once

#include <cstddef>
#include <span>

namespace neume {

/// The frames on each side that a frame's outputs depend on.
struct Context {
  int past = 0, future = 0;

  int total() const { return past + future; }
};

/// A network on one device, from levelled CQT frames to outputs. It keeps no state between calls, so a recording can
/// be cut anywhere, and pieces of many recordings can be laid end to end. One thread uses it at a time.
class FrameModel {
 public:
  virtual ~FrameModel() = default;

  virtual Context context() const = 0;

  /// From `frames` [rows, kBins], computes `outputs` [rows - context().total(), output_count(head)] for the rows whose
  /// context is all there. Both lie on the model's device, and `rows` is at most what the model was built for.
  virtual void run(std::span<const float> frames, std::span<float> outputs) = 0;

  /// Whether `Device::record` can capture `run`.
  virtual bool recordable() const { return true; }
};

}  // namespace neume
