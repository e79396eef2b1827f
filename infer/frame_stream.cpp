#include "infer/frame_stream.h"

#include <algorithm>

#include "infer/chunker.h"
#include "kernels/level.h"

namespace neume {
namespace {

/// The most frames that go through the stages at once.
constexpr std::size_t kStepRows = 64;
/// A hop completes the CQT frame this many before it, which reads `Cqt::kReachFrames` more before that.
constexpr int kCqtLag = Cqt::kReachFrames - 1;
constexpr int kKeptHops = Cqt::kReachFrames + kCqtLag;

/// Streams a model that has no stream of its own, by running it on its whole context each time.
class RepeatingStream final : public StreamModel {
 public:
  RepeatingStream(FrameModel& model, int output_size)
      : model_(model), output_size_(output_size), window_(kBins, model.context().total()) {}

  std::span<const float> push(std::span<const float> frames) override {
    outputs_.resize(frames.size() / kBins * output_size_);
    model_.run(window_.extend(frames), outputs_);
    return outputs_;
  }

 private:
  FrameModel& model_;
  int output_size_;
  RowWindow window_;
  std::vector<float> outputs_;
};

}  // namespace

FrameStream::FrameStream(const Stages& stages, Head head)
    : head_(head),
      cqt_(device_, kKeptHops + kStepRows),
      model_(stages.make_model(device_, kStepRows)),
      network_(model_->stream(kStepRows)),
      past_samples_(kHopSamples, kKeptHops),
      past_frames_(kBins, kLevelPastFrames),
      late_powers_(1, model_->context().future) {
  if (network_) return;
  model_ = stages.make_model(device_, kStepRows + model_->context().total());
  network_ = std::make_unique<RepeatingStream>(*model_, stages.model_outputs);
}

void FrameStream::push(std::span<const float> samples, std::vector<Frame>& frames) {
  pending_.append_range(samples);
  std::span<const float> rest = pending_;
  while (const std::size_t count = std::min(rest.size() / kHopSamples, kStepRows) * kHopSamples) {
    advance(rest.first(count), frames);
    rest = rest.subspan(count);
  }
  pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
}

void FrameStream::finish(std::vector<Frame>& frames) {
  end_frame_ = hops_ + 1;
  push(std::vector<float>((1 + kCqtLag + model_->context().future) * kHopSamples - pending_.size()), frames);
}

void FrameStream::advance(std::span<const float> hops, std::vector<Frame>& frames) {
  const std::size_t rows = hops.size() / kHopSamples;
  const auto tape = past_samples_.extend(hops);
  gains_.resize(kKeptHops + rows);
  for (std::int64_t frame = hops_ - kKeptHops; float& gain : gains_) gain = exists(frame++) ? 1 : 0;
  magnitudes_.resize(gains_.size() * kBins);
  cqt_(tape, gains_, magnitudes_);
  const auto outputs =
      network_->push(levelled(std::span(magnitudes_).subspan(Cqt::kReachFrames * kBins, rows * kBins)));

  powers_.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    powers_[row] = frame_power(tape.subspan((Cqt::kReachFrames + row) * kHopSamples - kHopSamples / 2));
  }
  const auto powers = late_powers_.delay(powers_);

  const std::size_t output_size = output_count(head_);
  for (std::size_t row = 0; row < rows; ++row, ++hops_) {
    if (!exists(hops_ - kCqtLag - model_->context().future)) continue;
    Frame& frame = frames.emplace_back();
    read_frames(head_, outputs.subspan(row * output_size, output_size), {&frame, 1});
    frame.power = powers[row];
  }
}

std::span<const float> FrameStream::levelled(std::span<const float> frames) {
  const auto with_past = past_frames_.extend(frames);
  levelled_.assign_range(with_past);
  peaks_.resize(levelled_.size() / kBins);
  divide_by_running_level(levelled_, 1, peaks_, device_);
  return std::span(levelled_).last(frames.size());
}

}  // namespace neume
