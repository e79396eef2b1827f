#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "neume/note.h"

namespace neume {

/// What a model should say of one frame.
struct FrameTarget {
  static constexpr float kFar = 1000;

  /// The frame's centre less the nearest onset, in frames. An onset's own frame has it in (-0.5, 0.5].
  float past_onset = kFar;
  /// 0 where no note sounds.
  float pitch_midi = 0;

  bool is_onset() const { return past_onset > -0.5F && past_onset <= 0.5F; }
};

/// A note sounds from the frame nearest its onset up to, not including, the frame nearest its offset, and for one
/// frame at least. Where notes overlap, the later one takes over. `notes` are in order of onset.
std::vector<FrameTarget> frame_targets(std::span<const Note> notes, std::size_t frames);

}  // namespace neume
