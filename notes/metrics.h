#pragma once

#include <cstddef>
#include <span>

#include "neume/note.h"

namespace neume {

/// Fractions from 0 to 1.
struct Score {
  double precision = 0, recall = 0, f1 = 0;
};

struct Scores {
  Score onset;               ///< COn
  Score onset_pitch;         ///< COnP
  Score onset_pitch_offset;  ///< COnPOff
};

struct Tolerances {
  double onset_s = 0.05;
  double pitch_cents = 50;
  double offset_ratio = 0.2;   ///< Of the reference note's duration,
  double offset_min_s = 0.05;  ///< or this, if it is more.
};

/// mir_eval's transcription metrics. An empty reference or estimate scores zero.
Scores score_notes(std::span<const Note> reference, std::span<const Note> estimate, const Tolerances& tolerances = {});

/// The score of offsets alone, whatever the onsets and pitches.
Score score_offsets(std::span<const Note> reference, std::span<const Note> estimate, const Tolerances& tolerances = {});

/// How many more notes COnP would match if it forgave whole octaves.
std::size_t count_octave_errors(std::span<const Note> reference, std::span<const Note> estimate,
                                const Tolerances& tolerances = {});

/// A set's score: the mean over its songs.
Score mean_score(std::span<const Score> songs);

}  // namespace neume
