#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "audio/reader.h"

namespace neume {

/// The constant-Q transform of Gong et al.: 24 bins an octave, with square-root Blackman-Harris windows, interpolated
/// to a grid ten times as fine as the models'. It holds one block of a recording, and computes only the bins and times
/// that are asked for. A steady sine reads as its amplitude.
class Spectrum {
 public:
  static constexpr int kRateHz = 16000;
  static constexpr double kGridS = 102.0 / 44100;

  /// How long the window of a bin is.
  static double window_s(double pitch_midi);

  /// Reads a recording at `kRateHz` to its end, and calls `visit` for each block.
  void scan(AudioReader& reader, const std::function<void()>& visit);

  /// The block is [start_s, end_s); the last ends with the recording. It can be read half a second past either end.
  double start_s() const { return start_s_; }
  double end_s() const { return end_s_; }

  /// The magnitudes of the bin at a pitch, rounded to an eighth of a tone, at `first_s` and each `step_s` after it.
  /// They are zero for a pitch below the piano's or above what `kRateHz` holds.
  void read(double pitch_midi, double first_s, double step_s, std::span<float> magnitudes);

 private:
  struct Bin {
    int level = 0, hop = 1;
    std::vector<float> real, imaginary;
  };

  const Bin& bin(double pitch_midi);
  float magnitude(const Bin& bin, std::ptrdiff_t centre) const;

  std::vector<std::vector<float>> levels_;  ///< The block and its halos, at half the rate each time.
  std::map<long, Bin> bins_;
  std::vector<float> sparse_;
  double start_s_ = 0, end_s_ = 0;
};

}  // namespace neume
