#pragma once

#include <span>
#include <vector>

#include "audio/decoder.h"

namespace neume {

/// Makes a stream mono: one channel, or the mean of all. While the channels of a stereo stream oppose each other, as a
/// miswired cable makes them, the right one is turned over first, or the mean would cancel the voice.
class Downmix {
 public:
  /// `channel` counts from 0; -1 takes all.
  explicit Downmix(int channel) : channel_(channel) {}

  /// The result is valid as long as the block, and until the next call.
  std::span<const float> operator()(const AudioBlock& block);

 private:
  void follow_polarity(const AudioBlock& block);

  int channel_;
  double product_ = 0, energy_ = 0;  ///< Sums of left times right, and of their squares, that forget slowly.
  double opposed_s_ = 0;
  float polarity_ = 1;
  std::vector<float> mono_;
};

}  // namespace neume
