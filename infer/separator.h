#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "audio/sample_source.h"
#include "infer/checkpoint.h"
#include "infer/device_choice.h"

/// Splits a mix into voice and backing. All samples are mono, at `kSampleRateHz`.
namespace neume {

/// The architecture of every separator, and the name of the shipped one.
inline constexpr const char* kSeparator = "separator";

/// A network from a mix's samples to its voice's. Calls from several threads take turns.
class Separator {
 public:
  /// A stretch of a mix must start and end at multiples of this many samples.
  static constexpr std::size_t kStepSamples = 2048;

  virtual ~Separator() = default;

  /// How far a sample of the voice depends on the mix, each way. A multiple of `kStepSamples`.
  virtual std::size_t halo_samples() const = 0;
  /// The number of threads that share a call of `run`.
  virtual std::size_t lanes() const = 0;
  /// `mix` is longer than `voice` by a halo at each end.
  virtual void run(std::span<const float> mix, std::span<float> voice) = 0;
};

/// Loads LibTorch. Throws an `Error` if the checkpoint is a transcriber's.
std::unique_ptr<Separator> make_separator(const Checkpoint& checkpoint, const std::string& device, int threads);

/// `device`, or "cpu" if it is "auto" and separating `audio_s` seconds would not repay starting a GPU.
std::string separation_device(const std::string& device, double audio_s, int threads);

/// The type of `neume_separator_factory`, the symbol through which `make_separator` reaches the models library.
using SeparatorFactory = std::unique_ptr<Separator> (*)(const Checkpoint&, const DeviceChoice&, int threads);

/// A stretch of a recording's two stems, which add up to its mix.
struct StemBlock {
  std::span<const float> voice, backing;
};

/// One recording on its way through a separator, in constant memory. Silence lies before and after it.
class Separation {
 public:
  /// `separator` must outlive this.
  Separation(Separator& separator, SampleSource mix);

  /// Empty once the recording has ended, and valid until the next call.
  StemBlock next();

 private:
  Separator& separator_;
  SampleSource source_;
  bool ended_ = false;
  std::vector<float> mix_;  ///< A halo, then the samples that are read and not yet separated.
  std::vector<float> voice_, backing_;
};

/// The voice of `mix`. `separator` must outlive the result.
SampleSource voice_of(Separator& separator, SampleSource mix);

}  // namespace neume
