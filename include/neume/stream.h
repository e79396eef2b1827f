#pragma once

/// Reports notes while they are being sung.
///
///     neume::Stream stream(48000);
///     while (microphone.read(block)) {
///       for (const neume::NoteEvent& event : stream.push(block)) show(event);
///     }
///     for (const neume::NoteEvent& event : stream.finish()) show(event);

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "neume/error.h"
#include "neume/note.h"

namespace neume {

inline constexpr const char* kDefaultLiveModel = "harmonic-live";

struct StreamOptions {
  /// From 0 to 1. If unset, the model's own.
  std::optional<double> onset_threshold, silence_threshold;
};

/// Starts and ends alternate, and an end has the onset of the start before it.
struct NoteEvent {
  enum class Kind { kStart, kEnd };

  Kind kind = Kind::kStart;
  /// With the sung pitch. At a start it is the note so far, so all but its onset is provisional.
  Note note;

  bool operator==(const NoteEvent&) const = default;
};

/// One mono signal on its way through a model, on the caller's thread. The events do not depend on how it is cut into
/// blocks, and their ends are the notes that a `Transcriber` finds with the same model and `Pitch::kSung`. One thread
/// uses a stream at a time. Its calls allocate, so keep them out of an audio driver's callback.
class Stream {
 public:
  /// `model` is the name of a shipped model, or a checkpoint file. One that scales by a recording's peak is refused.
  explicit Stream(int sample_rate_hz, const std::string& model = kDefaultLiveModel, const StreamOptions& options = {});
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// Returns the events that these samples settle. A block that holds NaN is an `Error`, and leaves no trace.
  std::vector<NoteEvent> push(std::span<const float> samples);
  /// Ends the signal, and returns the remaining events.
  std::vector<NoteEvent> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace neume
