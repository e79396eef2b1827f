#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace neume {

/// The frames on each side that a frame's outputs depend on.
struct Context {
  int past = 0, future = 0;

  int total() const { return past + future; }
};

/// A network on an endless signal, which keeps what it needs of earlier frames. Zeros come before the first.
class StreamModel {
 public:
  virtual ~StreamModel() = default;

  /// Takes the next `frames` [rows, kBins], and returns the outputs [rows, output_count(head)] of the frames
  /// `context().future` before them, which are valid until the next call.
  virtual std::span<const float> push(std::span<const float> frames) = 0;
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

  /// On the CPU, a stream with exactly the outputs of `run`, which computes no layer's past again; or null if the
  /// model has none. It takes up to `max_rows` at once, and must not outlive the model.
  virtual std::unique_ptr<StreamModel> stream(std::size_t /*max_rows*/) const { return nullptr; }
};

}  // namespace neume
