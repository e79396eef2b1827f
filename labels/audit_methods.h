#pragma once

#include <optional>
#include <span>
#include <vector>

#include "audio/reader.h"
#include "labels/audit.h"
#include "labels/spectrum.h"
#include "notes/frame.h"

/// The parts of labels/audit.h. Notes are in order of onset, and a reader is at its start and at the spectrum's rate.
namespace neume {

/// Gong's alpha: how many times the evidence for an onset elsewhere must exceed that at the label.
inline constexpr float kAlpha = 4;

/// What the estimates say of one label.
struct Opinion {
  bool heard = false;  ///< Whether any has the note within 50 ms.
  /// If each has it 50 to 150 ms away, on one side, and where no other label of its pitch is: the mean distance.
  std::optional<double> move_s;
};

/// One for each note; or none at all, if there are no estimates.
std::vector<Opinion> ask_estimates(std::span<const Note> notes, std::span<const std::vector<Note>> estimates);

/// What to add to the notes' times so that their partials rise the most at their onsets.
std::optional<double> shift_by_slope(AudioReader& reader, std::span<const Note> notes);

std::vector<Verdict> judge_by_slope(AudioReader& reader, std::span<const Note> notes,
                                    std::span<const Opinion> opinions);
std::vector<Verdict> judge_by_paper(AudioReader& reader, std::span<const Note> notes, std::span<const Opinion> opinions,
                                    double gamma);
/// That method's test of the slopes, for a note that the spectrum holds.
bool deviates_by_paper(Spectrum& spectrum, const Note& note);

/// Finds all but slow starts. The notes have been moved to fit the frames.
std::vector<Verdict> judge_by_voice(std::span<const Frame> frames, std::span<const Note> notes);
/// That method's test of whether each note is in place, deviated or unsung.
std::vector<Verdict> judge_starts(std::span<const Frame> frames, std::span<const Note> notes);
/// The share of the notes whose pitch class is sung for most of their length.
double sung_share(std::span<const Frame> frames, std::span<const Note> notes);

}  // namespace neume
