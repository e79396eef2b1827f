#pragma once

#include <optional>
#include <vector>

#include "base/names.h"
#include "infer/checkpoint.h"
#include "infer/pipeline.h"
#include "neume/transcriber.h"
#include "notes/frame.h"

namespace neume {

inline constexpr Names<Engine, 3> kEngines{
    {{"auto", Engine::kAuto}, {"fused", Engine::kFused}, {"torch", Engine::kTorch}}};
inline constexpr Names<Pitch, 2> kPitches{{{"score", Pitch::kScore}, {"sung", Pitch::kSung}}};
inline constexpr Names<bool, 2> kForcesFp32{{{"auto", false}, {"fp32", true}}};

/// Throws a `UsageError` if the checkpoint cannot transcribe with these options. It must outlive the result.
Stages stages_of(const Checkpoint& checkpoint, const RunOptions& options);

/// The checkpoint's decoder, with the thresholds that are given. Throws a `UsageError` for one outside 0 to 1.
DecoderOptions decoder_of(const Checkpoint& checkpoint, std::optional<double> onset_threshold,
                          std::optional<double> silence_threshold);

/// Runs a checkpoint's network over recordings, and gives what it says of each frame. Threads may share one.
class FrameFinder {
 public:
  explicit FrameFinder(Checkpoint checkpoint, const RunOptions& options = {});

  const Checkpoint& checkpoint() const { return checkpoint_; }

  /// Streams each recording's frames to a sink of its own.
  void run(const Job& job, const SinkFactory<Frame>& make_sink);
  /// The frames of each recording; none for one that went to `job.on_error`.
  std::vector<std::vector<Frame>> frames(const Job& job);

 private:
  Checkpoint checkpoint_;
  Pipeline pipeline_;
};

}  // namespace neume
