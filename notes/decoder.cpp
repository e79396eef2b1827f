#include "notes/decoder.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/grid.h"
#include "notes/estimators.h"

namespace neume {
namespace {

/// Stands for the frames past either end: silent, and below any onset.
constexpr Frame kBeyond{.onset = -1};

/// Except with the paper's rules, an onset may come this many frames before the voice does.
constexpr std::size_t kGraceFrames = 3;

/// The most frequent pitch, and the lowest of those that tie; 0 if no frame has one.
double most_frequent_pitch(std::span<const Frame> frames) {
  std::map<float, int> votes;
  for (const Frame& frame : frames) {
    if (frame.pitch_midi > 0) ++votes[frame.pitch_midi];
  }
  const auto winner = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  return winner == votes.end() ? 0 : winner->first;
}

/// The median pitch, trusting sure, emphasised and voiced frames most, and the note's middle above its ends.
double median_pitch(std::span<const Frame> frames) {
  std::vector<std::pair<float, double>> weighted;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const double position = (static_cast<double>(i) + 0.5) / static_cast<double>(frames.size());
    const Frame& frame = frames[i];
    const double weight = frame.confidence * frame.emphasis * (1 - frame.silence) * position * (1 - position);
    if (frame.pitch_midi > 0) weighted.emplace_back(frame.pitch_midi, weight);
  }
  return weighted_median(std::move(weighted));
}

/// The mean pitch to the nearest semitone, trusting sure and voiced frames most; 0 if no frame is either.
double rounded_mean_pitch(std::span<const Frame> frames) {
  double sum = 0;
  double total = 0;
  for (const Frame& frame : frames) {
    const double weight = frame.confidence * (1 - frame.silence);
    sum += weight * frame.pitch_midi;
    total += weight;
  }
  return total > 0 ? std::round(sum / total) : 0;
}

double note_pitch(std::span<const Frame> frames, DecoderRules rules) {
  if (rules == DecoderRules::kPaper) return most_frequent_pitch(frames);
  return rules == DecoderRules::kRoundedMean ? rounded_mean_pitch(frames) : median_pitch(frames);
}

/// The mean, over a note's frames, of the probability that it sounds at the frame's pitch.
double mean_confidence(std::span<const Frame> frames) {
  double sum = 0;
  for (const Frame& frame : frames) sum += frame.confidence * (1 - frame.silence);
  return sum / static_cast<double>(frames.size());
}

/// To a tenth of a decibel.
std::optional<double> loudness_db(std::span<const Frame> frames) {
  double sum = 0;
  for (const Frame& frame : frames) sum += frame.power;
  if (!(sum > 0 && std::isfinite(sum))) return std::nullopt;
  return std::round(100 * std::log10(sum / static_cast<double>(frames.size()))) / 10;
}

}  // namespace

NoteDecoder::NoteDecoder(const DecoderOptions& options, std::int64_t first_frame)
    : options_(options), first_frame_(first_frame), centre_(first_frame), context_(kPeakRadius, kBeyond) {}

void NoteDecoder::push(std::span<const Frame> frames, std::vector<Note>& notes) {
  for (const Frame& frame : frames) {
    context_.push_back(frame);
    if (context_.size() > 2 * kPeakRadius) step(notes);
  }
}

void NoteDecoder::finish(std::vector<Note>& notes) {
  for (int i = 0; i < kPeakRadius; ++i) push({&kBeyond, 1}, notes);
  // The last frame's centre is the latest time that is sure to lie within the recording.
  close(static_cast<double>(centre_ - 1), notes);
}

std::optional<Note> NoteDecoder::open_note() const {
  if (!open_onset_) return std::nullopt;
  std::vector<Note> notes;
  NoteDecoder(*this).finish(notes);
  if (notes.empty() || notes.front().onset_s != seconds_at(*open_onset_)) return std::nullopt;
  return std::move(notes.front());
}

void NoteDecoder::step(std::vector<Note>& notes) {
  const Frame& frame = context_[kPeakRadius];
  const bool silent = frame.silence >= options_.silence_threshold;
  const bool awaiting_voice = options_.rules != DecoderRules::kPaper && !voiced_ && sounding_.size() <= kGraceFrames;
  if (at_onset()) {
    const double onset = onset_position();
    close(onset, notes);
    open_onset_ = onset;
  } else if (silent && !awaiting_voice) {
    close(offset_position(), notes);
  }
  if (open_onset_) {
    sounding_.push_back(frame);
    voiced_ = voiced_ || !silent;
  }
  context_.pop_front();
  ++centre_;
}

/// Of the frame to decide on, or of one `step` from it. Where a network is unsure when a note starts, it spreads the
/// probability or splits it in two; the sum over the metrics' tolerance finds the one time that suits most of it.
double NoteDecoder::onset_strength(int step) const {
  if (options_.rules != DecoderRules::kSmoothed) return context_[kPeakRadius + step].onset;
  const auto at = [&](int offset) -> double { return std::max(0.0F, context_[kPeakRadius + step + offset].onset); };
  return (at(-2) / 2 + at(-1) + at(0) + at(1) + at(2) / 2) / 3;
}

bool NoteDecoder::at_onset() const {
  if (options_.rules == DecoderRules::kSmoothed) {
    const double strength = onset_strength(0);
    return strength >= options_.onset_threshold && strength > onset_strength(-1) && strength >= onset_strength(1);
  }
  const float onset = context_[kPeakRadius].onset;
  return onset >= options_.onset_threshold &&
         std::ranges::none_of(context_, [onset](const Frame& frame) { return frame.onset > onset; });
}

double NoteDecoder::seconds_at(double position) const { return std::max(0.0, position * kFrameS + options_.shift_s); }

double NoteDecoder::onset_position() const {
  const double before = onset_strength(-1), peak = onset_strength(0), after = onset_strength(1);
  const auto centre = static_cast<double>(centre_);
  if (options_.rules == DecoderRules::kPaper || centre_ == first_frame_ || after < 0) return centre;
  return centre + parabola_peak(before, peak, after);
}

double NoteDecoder::offset_position() const {
  const double before = context_[kPeakRadius - 1].silence;
  const double now = context_[kPeakRadius].silence;
  const auto centre = static_cast<double>(centre_);
  if (options_.rules == DecoderRules::kPaper || before >= options_.silence_threshold) return centre;
  return centre - (now - options_.silence_threshold) / (now - before);
}

void NoteDecoder::close(double offset_position, std::vector<Note>& notes) {
  if (!open_onset_) return;
  const bool paper = options_.rules == DecoderRules::kPaper;
  const double pitch = note_pitch(sounding_, options_.rules);
  if (pitch > 0 && (paper || voiced_) && seconds_at(offset_position) > seconds_at(*open_onset_)) {
    notes.push_back({seconds_at(*open_onset_), seconds_at(offset_position), pitch, mean_confidence(sounding_),
                     loudness_db(sounding_)});
  }
  open_onset_.reset();
  sounding_.clear();
  voiced_ = false;
}

std::vector<Note> decode_notes(std::span<const Frame> frames, const DecoderOptions& options) {
  std::vector<Note> notes;
  NoteDecoder decoder(options);
  decoder.push(frames, notes);
  decoder.finish(notes);
  return notes;
}

}  // namespace neume
