#include <algorithm>
#include <cmath>
#include <map>

#include "base/grid.h"
#include "labels/audit_methods.h"
#include "labels/matching.h"

namespace neume {
namespace {

/// Shares of a stretch of frames.
struct Sung {
  double pitch_class = 0;
  std::map<int, double> by_octave;  ///< From the label up to what is sung.
};

Sung sung_during(std::span<const Frame> frames, double onset_s, double length_s, double pitch_midi) {
  constexpr double kLongestS = 2;
  const double first = std::ceil(onset_s / kFrameS);
  const double count = std::max(1.0, std::ceil((onset_s + std::min(length_s, kLongestS)) / kFrameS) - first);
  const auto index = [&](double i) { return static_cast<std::size_t>(std::clamp<double>(i, 0, frames.size())); };
  Sung sung;
  for (std::size_t i = index(first); i < index(first + count); ++i) {
    const double share = (1 - frames[i].silence) / count, semitones = frames[i].pitch_midi - pitch_midi;
    const auto octaves = static_cast<int>(std::lround(semitones / 12));
    if (frames[i].pitch_midi == 0 || std::abs(semitones - 12 * octaves) > 1) continue;
    sung.pitch_class += share;
    sung.by_octave[octaves] += share;
  }
  return sung;
}

/// Nothing if too little is sung, or in more than one octave.
std::optional<int> sung_octave(const Sung& sung) {
  const auto most = std::ranges::max_element(sung.by_octave, {}, [](const auto& entry) { return entry.second; });
  if (most == sung.by_octave.end() || most->second < 0.2 || most->second < 0.9 * sung.pitch_class) return std::nullopt;
  return most->first;
}

}  // namespace

std::vector<Verdict> judge_by_voice(std::span<const Frame> frames, std::span<const Note> notes) {
  std::vector<Verdict> verdicts = judge_starts(frames, notes);
  std::vector<std::optional<int>> octaves(notes.size());
  std::vector<int> clear_octaves;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (verdicts[i].start == Verdict::Start::kUnplayed) continue;
    const Note& note = notes[i];
    octaves[i] = sung_octave(sung_during(frames, note.onset_s + verdicts[i].move_s, length_of(note), note.pitch_midi));
    if (octaves[i]) clear_octaves.push_back(*octaves[i]);
  }
  // If the whole file is an octave off, so are the notes that are too unclear to tell.
  const int usual = common_octave(clear_octaves);
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (verdicts[i].start != Verdict::Start::kUnplayed) verdicts[i].octaves = octaves[i].value_or(usual);
  }
  return verdicts;
}

double sung_share(std::span<const Frame> frames, std::span<const Note> notes) {
  const auto sung = std::ranges::count_if(notes, [&](const Note& note) {
    return sung_during(frames, note.onset_s, length_of(note), note.pitch_midi).pitch_class > 0.5;
  });
  return notes.empty() ? 1 : static_cast<double>(sung) / static_cast<double>(notes.size());
}

}  // namespace neume
