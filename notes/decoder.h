#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "neume/note.h"
#include "notes/frame.h"

namespace neume {

enum class DecoderRules {
  kPaper,         ///< Times on frames; a note's pitch is the most frequent among its frames.
  kInterpolated,  ///< Times between frames; a note's pitch is a weighted median.
  kSmoothed,      ///< As `kInterpolated`, but onsets are the peaks of the probability summed over the frames around.
  kRoundedMean,   ///< Times between frames; a note's pitch is a weighted mean, rounded to a semitone.
};

struct DecoderOptions {
  DecoderRules rules = DecoderRules::kPaper;
  float onset_threshold = 0.5F;
  float silence_threshold = 0.5F;
  double shift_s = 0;  ///< Added to every time, since data sets differ in where they put an onset.
};

/// Turns a stream of frames into notes. How the stream is cut into calls makes no difference.
///
/// A note starts at a frame whose onset probability reaches the threshold and is the largest within `kPeakRadius`
/// frames (`kSmoothed` spends two of them on its sum), even if that frame is silent. It ends at the next onset, or when
/// silence reaches its threshold.
class NoteDecoder {
 public:
  static constexpr int kPeakRadius = 3;

  /// `first_frame` is the number of the first frame pushed, counted from the start of the recording.
  explicit NoteDecoder(const DecoderOptions& options, std::int64_t first_frame = 0);

  /// Appends to `notes` those that these frames complete.
  void push(std::span<const Frame> frames, std::vector<Note>& notes);
  /// Ends the stream, and appends the remaining notes.
  void finish(std::vector<Note>& notes);

  /// The note that has started and not ended, as if the stream ended now; nothing if it might yet be dropped.
  std::optional<Note> open_note() const;

 private:
  void step(std::vector<Note>& notes);
  double onset_strength(int step) const;
  bool at_onset() const;
  double seconds_at(double position) const;
  double onset_position() const;
  double offset_position() const;
  void close(double offset_position, std::vector<Note>& notes);

  DecoderOptions options_;
  std::int64_t first_frame_;
  std::int64_t centre_;        ///< The number of the next frame to decide on.
  std::deque<Frame> context_;  ///< From `kPeakRadius` frames before it.
  std::optional<double> open_onset_;
  std::vector<Frame> sounding_;  ///< The frames of the open note.
  bool voiced_ = false;          ///< Whether any of them was not silent.
};

/// The notes of a whole recording.
std::vector<Note> decode_notes(std::span<const Frame> frames, const DecoderOptions& options);

}  // namespace neume
