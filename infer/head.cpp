#include "infer/head.h"

#include <algorithm>
#include <cmath>

#include "base/grid.h"
#include "kernels/harmonic_layers.h"

namespace neume {
namespace {

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

struct Choice {
  int index;
  float probability;
};

Choice choose(std::span<const float> logits) {
  const auto best = std::ranges::max_element(logits);
  float sum = 0;
  for (const float logit : logits) sum += std::exp(logit - *best);
  return {static_cast<int>(best - logits.begin()), 1 / sum};
}

Frame read_frame(Head head, std::span<const float> outputs) {
  Frame frame{.onset = sigmoid(outputs[0]), .silence = sigmoid(outputs[1])};
  if (head == Head::kCurve) {
    frame.pitch_midi = kLowestMidi + outputs[2] / kBinsPerSemitone;
    frame.confidence = outputs[3];
    frame.emphasis = sigmoid(outputs[4]);
    return frame;
  }
  const PitchOutputs layout = pitch_outputs(head);
  const Choice pitch_class = choose(outputs.subspan(layout.first_class, layout.classes));
  const Choice octave = choose(outputs.subspan(layout.first_octave, layout.octaves));
  if (pitch_class.index < 12 && octave.index < 4) {
    frame.pitch_midi = static_cast<float>(kLowestMidi + 12 * octave.index + pitch_class.index);
    frame.confidence = pitch_class.probability * octave.probability;
  }
  return frame;
}

}  // namespace

int output_count(Head head) {
  if (head == Head::kCurve) return kJoinedOutputs;
  return head == Head::kPaper ? 18 : 20;
}

void read_frames(Head head, std::span<const float> outputs, std::span<Frame> frames) {
  const std::size_t count = output_count(head);
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] = read_frame(head, outputs.subspan(i * count, count));
}

}  // namespace neume
