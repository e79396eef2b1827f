#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "infer/lane.h"
#include "infer/row_window.h"
#include "notes/frame.h"

namespace neume {

/// The stages of a lane on a signal that is still arriving. It gives each frame as soon as the samples that it depends
/// on are there, with exactly the values that a lane gives. It runs on the caller's thread.
class FrameStream {
 public:
  /// `stages` have a model with this head, and a running level.
  FrameStream(const Stages& stages, Head head);

  /// Takes samples at `kSampleRateHz`, and appends to `frames` those that they complete.
  void push(std::span<const float> samples, std::vector<Frame>& frames);
  /// Ends the signal, and appends the remaining frames.
  void finish(std::vector<Frame>& frames);

 private:
  void advance(std::span<const float> hops, std::vector<Frame>& frames);
  std::span<const float> levelled(std::span<const float> frames);
  bool exists(std::int64_t frame) const { return frame >= 0 && frame < end_frame_; }

  Device device_ = Device::cpu(1);
  Head head_;
  Cqt cqt_;
  std::unique_ptr<FrameModel> model_;
  std::unique_ptr<StreamModel> network_;
  RowWindow past_samples_, past_frames_, late_powers_;
  std::vector<float> pending_;  ///< Less than a hop, between calls.
  std::vector<float> gains_, magnitudes_, levelled_, peaks_, powers_;
  std::int64_t hops_ = 0;
  std::int64_t end_frame_ = kEndlessFrames;
};

}  // namespace neume
