#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

/// Which frames of a recording hold unvoiced sounds (consonants such as s and k, and breaths), and how well they are
/// found. The frames are MIR-1K's: frame `i` is centred at `kUnvoicedFrameS * (i + 1)`.
namespace neume {

inline constexpr double kUnvoicedFrameS = 0.02;

using UnvoicedFrames = std::vector<bool>;

/// A run of unvoiced frames, which reaches half a frame past the centres of its first and last.
struct UnvoicedSegment {
  double start_s = 0, end_s = 0;
};

/// Reads a MIR-1K `.unv` file: a line for each frame, with 1 to 4 for the kinds of unvoiced sound and 5 for the rest.
UnvoicedFrames read_unvoiced_frames(const std::filesystem::path& path);

/// Throws an `Error` that names `path` unless its `labels` cover a recording of `frames` frames, to within 0.1 s.
void check_unvoiced_length(const std::filesystem::path& path, const UnvoicedFrames& labels, std::size_t frames);

std::vector<UnvoicedSegment> unvoiced_segments(const UnvoicedFrames& frames);

/// The chances, from one frame to the next, that an unvoiced segment starts and that one ends.
struct UnvoicedTransitions {
  double start = 0.5, end = 0.5;
};

/// One is added to each count, so that no chance is zero.
UnvoicedTransitions count_transitions(std::span<const UnvoicedFrames> clips);

/// The likeliest frames by the Viterbi algorithm, once `prior` is added to each frame's log-odds of being unvoiced.
UnvoicedFrames follow_unvoiced(std::span<const float> log_odds, const UnvoicedTransitions& transitions, double prior);

/// What a classifier says of a clip, and what its labels say. Frames that only one of them has are not scored.
struct JudgedClip {
  std::vector<float> log_odds;
  UnvoicedFrames labels;
};

/// Over the frames of all clips together. With no frame to count, a share is 0.
struct UnvoicedScore {
  double prior = 0, precision = 0, recall = 0;
};

UnvoicedScore score_unvoiced(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions, double prior);

/// The score at the least prior that finds as many frames as are labelled. Its precision is the R-precision, which
/// equals the recall, or falls short of it by the part of one segment that overshoots.
UnvoicedScore balance_unvoiced(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions);

inline constexpr int kUnvoicedCurvePoints = 49;

/// The scores at `kUnvoicedCurvePoints` priors, from -12 to 12.
std::vector<UnvoicedScore> unvoiced_curve(std::span<const JudgedClip> clips, const UnvoicedTransitions& transitions);

}  // namespace neume
