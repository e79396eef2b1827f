#pragma once

#include <span>

#include "notes/frame.h"

namespace neume {

/// What a network's outputs for one frame mean. Each starts with the logits of onset and of silence.
enum class Head {
  kPaper,      ///< 18: then logits of the 12 pitch classes from C, and of octaves 2 to 5.
  kPaperNone,  ///< 20: then logits of 5 octaves and of 13 classes; the last of each group means "none".
  kCurve,      ///< 5: then the pitch as a fractional CQT bin, the confidence in it, and the logit of its emphasis.
};

int output_count(Head head);

/// Where the pitch logits lie among the outputs of the paper's heads.
struct PitchOutputs {
  int first_class, classes, first_octave, octaves;
};

constexpr PitchOutputs pitch_outputs(Head head) {
  return head == Head::kPaper ? PitchOutputs{2, 12, 14, 4} : PitchOutputs{7, 13, 2, 5};
}

/// Reads `outputs` [frames, output_count(head)].
void read_frames(Head head, std::span<const float> outputs, std::span<Frame> frames);

}  // namespace neume
