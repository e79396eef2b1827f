#pragma once

#include <span>
#include <vector>

#include "base/grid.h"
#include "neume/note.h"

namespace neume {

/// Sings `notes`, which are in order and do not overlap, on syllables: a glottal pulse through a vowel's formants, with
/// a consonant, a glide into each note, and vibrato. The models reject instruments, so a plain tone would not do. Each
/// vowel starts at its note's onset. The peak is 0.5, and the same notes always give the same samples.
std::vector<float> sing(std::span<const Note> notes, double length_s, int sample_rate_hz = kSampleRateHz);

inline constexpr double kDemoLengthS = 9;

/// The first line of the Ode to Joy.
std::vector<Note> demo_tune();

}  // namespace neume
