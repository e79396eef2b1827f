#include "notes/targets.h"

#include <algorithm>
#include <cmath>

#include "base/grid.h"

namespace neume {

std::vector<FrameTarget> frame_targets(std::span<const Note> notes, std::size_t frames) {
  std::vector<FrameTarget> targets(frames);
  if (notes.empty()) return targets;
  const auto position = [](double seconds) { return seconds / kFrameS; };
  std::size_t started = 0;  // The notes whose first frame has come.
  for (std::size_t i = 0; i < frames; ++i) {
    const auto frame = static_cast<double>(i);
    while (started < notes.size() && std::round(position(notes[started].onset_s)) <= frame) ++started;

    double past_onset = started < notes.size() ? frame - position(notes[started].onset_s) : FrameTarget::kFar;
    if (started > 0) {
      const Note& note = notes[started - 1];
      const double since = frame - position(note.onset_s);
      if (since <= std::abs(past_onset)) past_onset = since;
      if (since <= 0.5 || frame < std::round(position(note.offset_s))) {
        targets[i].pitch_midi = static_cast<float>(note.pitch_midi);
      }
    }
    targets[i].past_onset = std::clamp(static_cast<float>(past_onset), -FrameTarget::kFar, FrameTarget::kFar);
  }
  return targets;
}

}  // namespace neume
