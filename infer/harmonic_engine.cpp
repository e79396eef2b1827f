#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/grid.h"
#include "infer/fused_engines.h"
#include "infer/harmonic_plan.h"
#include "kernels/harmonic_layers.h"

namespace neume {
namespace {

/// The rows that have all of their context so far. Each layer runs on these alone, and narrows them.
struct RowRange {
  std::size_t first, count;

  RowRange narrowed(std::span<const int> offsets) const {
    const int past = std::max(0, -std::ranges::min(offsets));
    return {first + past, count - past - std::max(0, std::ranges::max(offsets))};
  }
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

struct Layer {
  std::unique_ptr<Convolution> convolution;
  std::vector<int> row_offsets;
};

Layer read_layer(const Checkpoint& checkpoint, const HarmonicLayer& layer, int bins, const ModelTarget& target) {
  const auto& filters = checkpoint.weight(layer.name + ".conv.weight",
                                          {layer.outputs, layer.inputs, std::ssize(layer.row_offsets), layer.bin_taps});
  ConvolutionWeights weights{bins, layer.inputs, layer.outputs, layer.row_offsets, layer.bin_taps, filters.values};
  weights.bias = fold_batch_norm(checkpoint, layer.name + ".bn", layer.outputs, weights.weights);
  return {make_convolution(weights, target.device, precision_of(target)), layer.row_offsets};
}

std::vector<Layer> read_layers(const Checkpoint& checkpoint, std::span<const HarmonicLayer> layers, int bins,
                               const ModelTarget& target) {
  std::vector<Layer> built;
  for (const HarmonicLayer& layer : layers) built.push_back(read_layer(checkpoint, layer, bins, target));
  return built;
}

/// The two logits, padded with zeros to the fewest channels that a convolution can have.
std::unique_ptr<Convolution> read_output(const Checkpoint& checkpoint, int width, const ModelTarget& target) {
  ConvolutionWeights weights{.inputs = width,
                             .outputs = kChannelMultiple,
                             .row_offsets = {0},
                             .weights = checkpoint.weight("output.weight", {2, width}).values,
                             .bias = checkpoint.weight("output.bias", {2}).values,
                             .relu = false};
  weights.weights.resize(static_cast<std::size_t>(kChannelMultiple) * width);
  weights.bias.resize(kChannelMultiple);
  return make_convolution(weights, target.device, precision_of(target));
}

/// Adds each layer's result to `state`, by way of `spare`. Returns the rows that are left.
RowRange add_layers(std::span<const Layer> layers, RowRange rows, Activations& state, Activations& spare) {
  for (const Layer& layer : layers) {
    layer.convolution->run(state[rows], state[rows], spare[rows]);
    std::swap(state, spare);
    rows = rows.narrowed(layer.row_offsets);
  }
  return rows;
}

class HarmonicEngine final : public FrameModel {
 public:
  HarmonicEngine(const Checkpoint& checkpoint, const ModelTarget& target)
      : target_(target),
        plan_(checkpoint.hyperparameters),
        pitch_layers_(read_layers(checkpoint, plan_.pitch_layers, bins(), target)),
        time_layers_(read_layers(checkpoint, plan_.time_layers, 1, target)),
        from_pitch_(read_layer(checkpoint, plan_.from_pitch, 1, target)),
        from_spectrum_(read_layer(checkpoint, plan_.from_spectrum, 1, target)),
        output_(read_output(checkpoint, width(), target)),
        readout_(target.device, checkpoint.weight("readout.weight", {1, channels()}).values),
        follow_offsets_(plan_.follow.pool_offsets) {
    follow_offsets_.insert(follow_offsets_.end(), plan_.follow.motion_offsets.begin(),
                           plan_.follow.motion_offsets.end());
  }

  Context context() const override { return plan_.context; }

  void run(std::span<const float> frames, std::span<float> outputs) override {
    if (count_output_rows(frames, outputs, context(), Head::kCurve, target_.max_rows) == 0) return;
    const Device& device = target_.device;
    RowRange rows{0, frames.size() / kBins};
    stack_harmonics(frames, plan_.stack, spectrum_[rows], stack_[rows], device);

    pitch_layers_[0].convolution->run(stack_[rows], {}, features_[rows]);
    rows = rows.narrowed(pitch_layers_[0].row_offsets);
    rows = add_layers(std::span(pitch_layers_).subspan(1), rows, features_, spare_features_);
    find_pitch(features_[rows], readout_.span(), bins(), salience_[rows], pitch_[rows], device);
    follow_pitch(features_[rows], stack_[rows], salience_[rows], pitch_[rows], plan_.follow, followed_[rows], device);
    rows = rows.narrowed(follow_offsets_);

    from_pitch_.convolution->run(followed_[rows], {}, spare_state_[rows]);
    from_spectrum_.convolution->run(spectrum_[rows], spare_state_[rows], state_[rows]);
    rows = add_layers(time_layers_, rows, state_, spare_state_);
    output_->run(state_[rows], {}, logits_[rows]);
    join_outputs(logits_[rows], pitch_[rows], outputs, device);
  }

 private:
  int bins() const { return plan_.stack.bins; }
  int channels() const { return plan_.follow.channels; }
  int width() const { return plan_.from_pitch.outputs; }
  Activations allocate(int row_size) const { return {target_, static_cast<std::size_t>(row_size)}; }

  ModelTarget target_;
  HarmonicPlan plan_;
  std::vector<Layer> pitch_layers_, time_layers_;
  Layer from_pitch_, from_spectrum_;
  std::unique_ptr<Convolution> output_;
  Buffer<float> readout_;
  std::vector<int> follow_offsets_;

  Activations spectrum_ = allocate(kSpectrumChannels);
  Activations stack_ = allocate(bins() * kStackChannels);
  Activations features_ = allocate(bins() * channels());
  Activations spare_features_ = allocate(bins() * channels());
  Activations salience_ = allocate(bins());
  Activations pitch_ = allocate(2);
  Activations followed_ = allocate(plan_.follow.outputs());
  Activations state_ = allocate(width());
  Activations spare_state_ = allocate(width());
  Activations logits_ = allocate(kChannelMultiple);
};

}  // namespace

std::unique_ptr<FrameModel> make_harmonic_engine(const Checkpoint& checkpoint, const ModelTarget& target) {
  if (checkpoint.head != Head::kCurve) fail("harmonic's head is 'curve', but the checkpoint names another");
  return std::make_unique<HarmonicEngine>(checkpoint, target);
}

}  // namespace neume
