#include <utility>

#include "base/error.h"
#include "base/grid.h"
#include "infer/fused_engines.h"
#include "infer/harmonic_network.h"
#include "kernels/harmonic_layers.h"

namespace neume {
namespace {

/// The rows that have all of their context so far. Each layer runs on these alone, and narrows them.
struct RowRange {
  std::size_t first, count;

  RowRange narrowed(Context context) const { return {first + context.past, count - context.total()}; }
};

/// An array with `row_size` values for each frame.
class Activations {
 public:
  Activations(const ModelTarget& target, std::size_t row_size)
      : row_size_(row_size), values_(target.device, target.max_rows * row_size) {}

  std::span<float> operator[](RowRange rows) const {
    return values_.span().subspan(rows.first * row_size_, rows.count * row_size_);
  }

 private:
  std::size_t row_size_;
  Buffer<float> values_;
};

/// Adds each layer's result to `state`, by way of `spare`. Returns the rows that are left.
RowRange add_layers(std::span<const HarmonicNetwork::Layer> layers, RowRange rows, Activations& state,
                    Activations& spare) {
  for (const auto& layer : layers) {
    layer.convolution->run(state[rows], state[rows], spare[rows]);
    std::swap(state, spare);
    rows = rows.narrowed(layer.context);
  }
  return rows;
}

class HarmonicEngine final : public FrameModel {
 public:
  HarmonicEngine(const Checkpoint& checkpoint, const ModelTarget& target) : target_(target), net_(checkpoint, target) {}

  Context context() const override { return net_.plan.context; }

  void run(std::span<const float> frames, std::span<float> outputs) override {
    if (count_output_rows(frames, outputs, context(), Head::kCurve, target_.max_rows) == 0) return;
    const Device& device = target_.device;
    RowRange rows{0, frames.size() / kBins};
    stack_harmonics(frames, net_.plan.stack, spectrum_[rows], stack_[rows], device);

    net_.pitch_layers[0].convolution->run(stack_[rows], {}, features_[rows]);
    rows = rows.narrowed(net_.pitch_layers[0].context);
    rows = add_layers(std::span(net_.pitch_layers).subspan(1), rows, features_, spare_features_);
    find_pitch(features_[rows], net_.readout.span(), net_.bins(), salience_[rows], pitch_[rows], device);
    follow_pitch(features_[rows], stack_[rows], salience_[rows], pitch_[rows], net_.plan.follow, followed_[rows],
                 device);
    rows = rows.narrowed(net_.follow_context);

    net_.from_pitch.convolution->run(followed_[rows], {}, spare_state_[rows]);
    net_.from_spectrum.convolution->run(spectrum_[rows], spare_state_[rows], state_[rows]);
    rows = add_layers(net_.time_layers, rows, state_, spare_state_);
    net_.output->run(state_[rows], {}, logits_[rows]);
    join_outputs(logits_[rows], pitch_[rows], outputs, device);
  }

  std::unique_ptr<StreamModel> stream(std::size_t max_rows) const override {
    return make_harmonic_stream(net_, max_rows);
  }

 private:
  Activations allocate(int row_size) const { return {target_, static_cast<std::size_t>(row_size)}; }

  ModelTarget target_;
  HarmonicNetwork net_;

  Activations spectrum_ = allocate(kSpectrumChannels);
  Activations stack_ = allocate(net_.bins() * kStackChannels);
  Activations features_ = allocate(net_.bins() * net_.channels());
  Activations spare_features_ = allocate(net_.bins() * net_.channels());
  Activations salience_ = allocate(net_.bins());
  Activations pitch_ = allocate(2);
  Activations followed_ = allocate(net_.plan.follow.outputs());
  Activations state_ = allocate(net_.width());
  Activations spare_state_ = allocate(net_.width());
  Activations logits_ = allocate(kChannelMultiple);
};

}  // namespace

std::unique_ptr<FrameModel> make_harmonic_engine(const Checkpoint& checkpoint, const ModelTarget& target) {
  if (checkpoint.head != Head::kCurve) fail("harmonic's head is 'curve', but the checkpoint names another");
  return std::make_unique<HarmonicEngine>(checkpoint, target);
}

}  // namespace neume
