#include "train/losses.h"

#include "base/grid.h"
#include "train/lessons.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr int kOctaves = 4;
/// The weight of a teacher's features between notes, against within them. Consonants and breaths lie there.
constexpr double kSilentFeatureWeight = 0.25;
constexpr double kNearSemitones = 0.4;
/// These keep a note that is not heard, or is labelled with another pitch than was sung, from outweighing the rest.
constexpr double kLeastVotes = 1e-3, kLeastShare = 0.05;

Tensor weighted_mean(const Tensor& values, const Tensor& weights) {
  return (values * weights).sum() / weights.expand_as(values).sum().clamp_min(1);
}

Tensor binary_cross_entropy(const Tensor& logits, const Tensor& target, double positive_weight) {
  return positive_weight * target * torch::softplus(-logits) + (1 - target) * torch::softplus(logits);
}

Tensor cross_entropy(const Tensor& logits_BTK, const Tensor& index_BT) {
  return -logits_BTK.log_softmax(2).gather(2, index_BT.to(torch::kLong).unsqueeze(2)).squeeze(2);
}

Tensor onset_target(const Tensor& past_onset, double sigma_frames) {
  if (sigma_frames > 0) return torch::exp(-0.5 * (past_onset / sigma_frames).square());
  return (past_onset.gt(-0.5) & past_onset.le(0.5)).to(torch::kFloat);
}

Tensor curve_loss(const Tensor& log_salience_BTF, const Tensor& pitch_midi, double sigma_bins) {
  const auto bins = log_salience_BTF.size(2);
  const Tensor bin = (pitch_midi - kLowestMidi) * kBinsPerSemitone;
  const Tensor distance = torch::arange(bins, bin.options()) - bin.unsqueeze(2);
  const Tensor target = (-0.5 * (distance / sigma_bins).square()).softmax(2);
  return weighted_mean(-(target * log_salience_BTF).sum(2), (bin.ge(0) & bin.le(bins - 1)).to(torch::kFloat));
}

/// The frames of a note vote on its pitch, weighted as in notes/decoder.cpp, and most votes should be about right. Only
/// their emphasis learns from this.
Tensor emphasis_loss(const Tensor& outputs_BTK, const Crops& labels) {
  const Tensor sounds = labels.pitch_midi_BT.gt(0) * labels.knows_onsets.squeeze(2);
  const Tensor started = labels.past_onset_BT.gt(-0.5);
  const Tensor note = (started & ~started.roll(1, 1)).cumsum(1).clamp_max(sounds.size(1) - 1);
  const auto sum_each_note = [&](const Tensor& values) {
    return torch::zeros_like(sounds).scatter_add(1, note, values * sounds);
  };
  const Tensor lengths = sum_each_note(sounds);
  const Tensor left = lengths.cumsum(1).gather(1, note) - sounds.cumsum(1) + 0.5;
  const Tensor position = left / lengths.gather(1, note).clamp_min(1);

  const Tensor heard = outputs_BTK.detach();
  const Tensor votes = outputs_BTK.select(2, 4).sigmoid() * heard.select(2, 3) * (-heard.select(2, 1)).sigmoid() *
                       position * (1 - position);
  const Tensor error = kLowestMidi + heard.select(2, 2) / kBinsPerSemitone - labels.pitch_midi_BT;
  const Tensor near = torch::exp(-0.5 * (error / kNearSemitones).square());
  const Tensor share = sum_each_note(votes * near) / (sum_each_note(votes) + kLeastVotes);
  return weighted_mean(-(share + kLeastShare).log(), lengths.clamp_max(1));
}

Tensor class_and_octave_loss(const Tensor& outputs, const Tensor& pitch_midi, Head head) {
  const Tensor silent = pitch_midi.eq(0);
  const Tensor semitones = pitch_midi.round() - kLowestMidi;
  const Tensor pitch_class = semitones.remainder(12);
  const Tensor octave = (semitones / 12).floor().clamp(0, kOctaves - 1);
  const PitchOutputs layout = pitch_outputs(head);
  const Tensor class_logits = outputs.narrow(2, layout.first_class, layout.classes);
  const Tensor octave_logits = outputs.narrow(2, layout.first_octave, layout.octaves);
  if (head == Head::kPaper) {
    return weighted_mean(cross_entropy(class_logits, pitch_class) + cross_entropy(octave_logits, octave),
                         (~silent).to(torch::kFloat));
  }
  return (cross_entropy(class_logits, pitch_class.masked_fill(silent, 12)) +
          cross_entropy(octave_logits, octave.masked_fill(silent, kOctaves)))
      .mean();
}

/// The teacher's onset and silence for each crop as it is heard, with or without backing.
Tensor taught_targets(const Crops& labels) {
  const auto pair = [&](int first) { return labels.lessons_BTK.narrow(2, first, LessonColumns::kTargets); };
  const Tensor alone = pair(LessonColumns::kAlone);
  return labels.backed.defined() ? pair(LessonColumns::kBacked).where(labels.backed, alone) : alone;
}

Tensor features_loss(const Tensor& features_BTK, const Crops& labels) {
  const Tensor taught = labels.lessons_BTK.slice(2, LessonColumns::kFeatures);
  const Tensor weights =
      taught.select(2, 0).isfinite() * torch::where(labels.pitch_midi_BT.gt(0), 1, kSilentFeatureWeight);
  return ((features_BTK - taught.nan_to_num()).square().mean(2) * weights).mean();
}

}  // namespace

Tensor notes_loss(const Prediction& prediction, const Crops& labels, Head head, const LossOptions& options) {
  const Tensor& outputs = prediction.outputs_BTK;
  const Tensor& pitch_midi = labels.pitch_midi_BT;
  const bool has_teacher = labels.lessons_BTK.defined();
  Tensor targets = torch::stack(
      {onset_target(labels.past_onset_BT, options.onset_sigma_frames), pitch_midi.eq(0).to(torch::kFloat)}, 2);
  Tensor knows_onsets = labels.knows_onsets.squeeze(2);
  if (has_teacher) {
    const Tensor taught = taught_targets(labels);
    const Tensor known = taught.isfinite();
    targets = taught.where(known, targets);
    knows_onsets = knows_onsets.maximum(known.select(2, 0));
  }
  const Tensor onset = binary_cross_entropy(outputs.select(2, 0), targets.select(2, 0), options.onset_positive_weight);
  const Tensor silence = binary_cross_entropy(outputs.select(2, 1), targets.select(2, 1), 1);
  const Tensor pitch = head == Head::kCurve
                           ? curve_loss(prediction.log_salience_BTF, pitch_midi, options.pitch_sigma_bins)
                           : class_and_octave_loss(outputs, pitch_midi, head);
  Tensor loss = options.onset_weight * weighted_mean(onset, knows_onsets) + options.silence_weight * silence.mean() +
                options.pitch_weight * pitch;
  if (head == Head::kCurve && options.emphasis_weight > 0) {
    loss = loss + options.emphasis_weight * emphasis_loss(outputs, labels);
  }
  if (!has_teacher || !prediction.features_BTK.defined()) return loss;
  return loss + options.teacher_weight * features_loss(prediction.features_BTK, labels);
}

}  // namespace neume
