#pragma once

namespace neume {

/// What a model says of one frame.
struct Frame {
  float onset = 0;       ///< The probability that a note starts here.
  float silence = 1;     ///< The probability that no note sounds.
  float pitch_midi = 0;  ///< 0 for none.
  float confidence = 0;  ///< In that pitch, from 0 to 1.
  float emphasis = 1;    ///< How much that pitch counts towards its note's, from 0 to 1. A scoop counts little.
  float power = 0;       ///< The mean square of the samples nearest to this frame; 0 if unknown.
};

}  // namespace neume
