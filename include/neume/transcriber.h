#pragma once

/// Turns recordings of singing into notes.
///
///     const neume::Transcriber transcriber;
///     for (const neume::Note& note : transcriber.transcribe("verse.wav")) {
///       std::printf("%.2f %.2f %g\n", note.onset_s, note.offset_s, note.pitch_midi);
///     }
///
/// Failures are thrown as `neume::Error`, and wrong options as `neume::UsageError`.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "neume/error.h"
#include "neume/note.h"

namespace neume {

inline constexpr const char* kDefaultModel = "harmonic";

enum class Engine {
  kAuto,   ///< The fused engine if the architecture has one, and otherwise LibTorch.
  kFused,  ///< Neume's own kernels.
  kTorch,
};

/// Where and how the network runs.
struct RunOptions {
  Engine engine = Engine::kAuto;
  /// "cpu", "cuda", "cuda:N", or "auto", which takes a GPU for a job that is long enough to repay starting it.
  std::string device = "auto";
  int threads = 0;          ///< 0 takes every processor.
  bool force_fp32 = false;  ///< Otherwise, the fastest precision that the device has.
  /// The name of a shipped separator or a checkpoint file, which the first call with `separate` loads.
  std::string separator = "separator";
};

enum class Pitch {
  kScore,  ///< Whole semitones, after allowing for the singer's tuning.
  kSung,   ///< Fractional.
};

/// What to take from each recording.
struct TranscribeOptions {
  Pitch pitch = Pitch::kScore;
  /// From 0 to 1. If unset, the model's own.
  std::optional<double> onset_threshold, silence_threshold;
  /// Only notes that start between these times, cut off at the second. Times still count from the recording's start.
  double start_s = 0, end_s = std::numeric_limits<double>::infinity();
  int channel = -1;          ///< One channel, counted from 0; or -1 for a downmix of all.
  bool pitch_curve = false;  ///< Whether a `Transcription` keeps one.
  bool separate = false;     ///< Whether to take the backing out first. This loads LibTorch.

  // The callbacks of a call come from any of its threads, one at a time, and must not use the same `Transcriber`.
  std::function<void(double fraction)> on_progress;
  /// Told when the call falls back to a slower way.
  std::function<void(const std::string& message)> on_warning;
  /// Asked before each half minute of audio. If it returns true, the call throws `Cancelled`.
  std::function<bool()> should_stop;
};

/// A recording: a file, or else samples in memory that outlive the call.
struct AudioSource {
  std::filesystem::path path;
  std::span<const float> samples;  ///< Interleaved.
  int sample_rate_hz = 0;
  int channels = 1;
  bool in_memory = false;

  static AudioSource of(std::span<const float> samples, int sample_rate_hz, int channels = 1) {
    return {{}, samples, sample_rate_hz, channels, true};
  }
};

/// The outcome for one recording.
struct Transcription {
  std::vector<Note> notes;
  std::vector<PitchPoint> pitch_curve;
  std::string error;  ///< In a batch, one line that names the file and the cause; empty on success.
};

/// A loaded model. Threads may share one. On the CPU their calls run at once, up to one for each processor, and each
/// uses `RunOptions::threads`; on a GPU they take turns.
class Transcriber {
 public:
  /// `model` is the name of a shipped model, or a checkpoint file.
  explicit Transcriber(const std::string& model = kDefaultModel, const RunOptions& options = {});
  Transcriber(Transcriber&&) noexcept;
  Transcriber& operator=(Transcriber&&) noexcept;
  ~Transcriber();

  /// An audio file; "-" is standard input.
  std::vector<Note> transcribe(const std::filesystem::path& file, const TranscribeOptions& options = {}) const;
  /// Mono samples, at 4 to 768 kHz.
  std::vector<Note> transcribe(std::span<const float> samples, int sample_rate_hz,
                               const TranscribeOptions& options = {}) const;
  /// Any recording, with its pitch curve if the options ask for it.
  Transcription analyse(const AudioSource& source, const TranscribeOptions& options = {}) const;

  /// Many files, faster than one by one and with the same notes. A file that fails does not stop the rest.
  std::vector<Transcription> transcribe_all(std::span<const std::filesystem::path> files,
                                            const TranscribeOptions& options = {}) const;
  /// The same, but hands each result over as it comes, like the callbacks of the options.
  void transcribe_all(std::span<const std::filesystem::path> files, const TranscribeOptions& options,
                      const std::function<void(std::size_t index, Transcription result)>& on_result) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace neume
