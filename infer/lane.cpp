#include "infer/lane.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/level.h"

namespace neume {

/// All that depends on the size of a piece.
class Lane::Workspace {
 public:
  Workspace(const Stages& stages, const Device& device, std::int64_t max_rows, bool staged)
      : stages_(stages),
        device_(device),
        max_rows_(max_rows),
        model_(stages.make_model ? stages.make_model(device, max_rows) : nullptr),
        halo_(halo_for(model_ ? model_->context() : Context{}, stages.level == Level::kRunning)),
        cqt_(device, max_rows, stages.cqt),
        frames_(device, max_rows * stages.cqt_width()),
        peaks_(device, max_rows) {
    if (!staged) return;
    samples_ = {device, static_cast<std::size_t>(max_rows * kHopSamples)};
    gains_ = {device, static_cast<std::size_t>(max_rows)};
    outputs_ = {device, static_cast<std::size_t>(max_rows * stages.width())};
  }

  std::int64_t max_rows() const { return max_rows_; }
  const Halo& halo() const { return halo_; }

  void run(Tape& tape, std::int64_t first_row, std::int64_t rows) {
    const auto samples = tape.samples(first_row, rows);
    const auto gains = tape.gains(first_row, rows);
    const auto outputs = tape.outputs(first_row + halo_.before, rows - halo_.total());
    if (samples_.size() == 0) return compute(samples, gains, outputs);

    device_.copy(samples, samples_.span());
    device_.copy(gains, gains_.span());
    const auto queue_work = [this, rows, output_count = outputs.size()] {
      compute(samples_.span().first(rows * kHopSamples), gains_.span().first(rows),
              outputs_.span().first(output_count));
    };
    // The first full piece runs unrecorded, which lets libraries allocate what they need.
    const bool repeats = rows == max_rows_ && (!model_ || model_->recordable());
    if (repeats && warm_ && !replay_) replay_ = device_.record(queue_work);
    repeats&& replay_ ? replay_() : queue_work();
    warm_ = warm_ || repeats;
    device_.copy(outputs_.span().first(outputs.size()), outputs);
    device_.synchronize();
  }

 private:
  void compute(std::span<const float> samples, std::span<const float> gains, std::span<float> outputs) {
    const std::size_t width = stages_.cqt_width();
    const auto frames = frames_.span().first(gains.size() * width);
    cqt_(samples, gains, frames);
    if (stages_.level == Level::kRunning)
      divide_by_running_level(frames, 1, peaks_.span().first(gains.size()), device_);
    const Context context = model_ ? model_->context() : Context{};
    const std::size_t rows = gains.size() - halo_.total() + context.total();
    const auto inputs = frames.subspan((halo_.before - context.past) * width, rows * width);
    model_ ? model_->run(inputs, outputs) : device_.copy(inputs, outputs);
  }

  const Stages& stages_;
  const Device& device_;
  std::int64_t max_rows_;
  std::unique_ptr<FrameModel> model_;
  Halo halo_;
  Cqt cqt_;
  Buffer<float> frames_, peaks_, samples_, gains_, outputs_;
  std::function<void()> replay_;
  bool warm_ = false;
};

Lane::Lane(const Stages& stages, Device device, std::int64_t max_rows, bool staged)
    : stages_(stages), device_(std::move(device)), staged_(staged) {
  build(max_rows);
  halo_ = workspace_->halo();
  if (workspace_->max_rows() < 2 * halo_.total()) build(2 * halo_.total());
}

Lane::~Lane() = default;

void Lane::build(std::int64_t max_rows) {
  workspace_.reset();
  for (; max_rows > halo_.total(); max_rows = halved(max_rows)) {
    try {
      workspace_ = std::make_unique<Workspace>(stages_, device_, max_rows, staged_);
      return;
    } catch (const OutOfMemory&) {
      continue;
    }
  }
  fail<OutOfMemory>("the {} has too little free memory for even the smallest batch",
                    device_.is_cuda() ? "GPU" : "host");
}

void Lane::run(Tape& tape) {
  for (std::int64_t first_row = 0; first_row + halo_.total() < tape.rows();) {
    const std::int64_t rows = std::min(workspace_->max_rows(), tape.rows() - first_row);
    try {
      workspace_->run(tape, first_row, rows);
      first_row += rows - halo_.total();
    } catch (const OutOfMemory&) {
      device_.synchronize();
      build(halved(rows));
    }
  }
}

}  // namespace neume
