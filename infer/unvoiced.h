#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "audio/sample_source.h"
#include "infer/checkpoint.h"
#include "infer/device_choice.h"
#include "infer/separator.h"
#include "notes/unvoiced_frames.h"

/// Finds the unvoiced frames of a voice.
namespace neume {

/// The architecture of every unvoiced-frame classifier, and the name of the shipped one.
inline constexpr const char* kUnvoiced = "unvoiced";
inline constexpr int kUnvoicedRateHz = 16000;

/// What turns a classifier's log-odds into frames. A checkpoint keeps it among its weights.
struct UnvoicedDecoding {
  UnvoicedTransitions transitions;
  double prior = 0;
  std::vector<UnvoicedScore> curve;  ///< On the clips that set the prior. It does not keep the priors.

  /// Throws an `Error` if `checkpoint` is another kind of model.
  static UnvoicedDecoding read(const Checkpoint& checkpoint);
  void write(Checkpoint& checkpoint) const;
};

/// From a whole recording, at any rate, to each frame's log-odds of being unvoiced.
using UnvoicedNetwork = std::function<std::vector<float>(const SampleSource& samples, int rate_hz)>;

/// The type of `neume_unvoiced_factory`, the symbol through which the classifier reaches the models library.
using UnvoicedFactory = UnvoicedNetwork (*)(const Checkpoint&, const DeviceChoice&, int threads);

class UnvoicedClassifier {
 public:
  /// Loads LibTorch.
  UnvoicedClassifier(const Checkpoint& checkpoint, const std::string& device, int threads);

  const UnvoicedDecoding& decoding() const { return decoding_; }

  /// `channel` is as in `ReadOptions`. With a `separator`, the backing is taken out first, unless there turns out to
  /// be next to none: separating a solo voice only dulls its consonants.
  std::vector<float> log_odds(const std::filesystem::path& audio, int channel, Separator* separator) const;
  std::vector<UnvoicedSegment> segments(std::span<const float> log_odds) const;

 private:
  UnvoicedDecoding decoding_;
  UnvoicedNetwork network_;
};

}  // namespace neume
