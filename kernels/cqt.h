#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/grid.h"
#include "kernels/device.h"

namespace neume {

/// The constant-Q transform of librosa 1.0's `cqt`, on the grid of base/grid.h.
///
/// It works on a tape: one signal, with zeros past either end. A batch of clips of any lengths is a tape on which
/// each clip starts at a whole hop, `kReachFrames` or more after the one before it ends.
class Cqt {
 public:
  /// A frame depends on no sample this many hops from its centre, or further.
  static constexpr int kReachFrames = 14;

  enum class Output {
    kMagnitude,  ///< [rows, kBins]
    kComplex,    ///< [rows, kBins, 2]: real and imaginary parts
  };

  /// Allocates for tapes of up to `max_rows` hops.
  Cqt(const Device& device, std::size_t max_rows, Output output = Output::kMagnitude);
  ~Cqt();

  /// `samples` holds `kHopSamples` for each row. Row `i` of `frames` is centred on sample `kHopSamples * i`, and is
  /// multiplied by `gains[i]`: that sets each clip's level, and zeroes the rows between clips.
  void operator()(std::span<const float> samples, std::span<const float> gains, std::span<float> frames);

  class Backend;

 private:
  std::size_t max_rows_;
  Output output_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace neume
