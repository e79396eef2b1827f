// Neume's own transcriber. infer/harmonic_plan.h draws it, and kernels/harmonic_layers.h defines each step.

#include "base/error.h"
#include "base/grid.h"
#include "infer/harmonic_plan.h"
#include "models/frame_layer.h"
#include "models/network.h"

namespace neume {
namespace {

namespace nn = torch::nn;
using torch::Tensor;

/// result[clip, frame, k, ...] = values[clip, frame + offsets[k], ...], with zeros past either end.
Tensor neighbours(const Tensor& values_BTX, const std::vector<int>& offsets) {
  const int past = std::max(0, -offsets.front());
  const Tensor padded = torch::constant_pad_nd(values_BTX, {0, 0, past, std::max(0, offsets.back())});
  std::vector<Tensor> shifted;
  shifted.reserve(offsets.size());
  for (const int offset : offsets) shifted.push_back(padded.narrow(1, past + offset, values_BTX.size(1)));
  return torch::stack(shifted, 2);
}

/// The fractional bin of the most salient pitch, and the salience near it: [clips, frames, 2].
Tensor pitch_of(const Tensor& salience_BTF) {
  const Tensor bins = torch::arange(salience_BTF.size(2), salience_BTF.options());
  const Tensor near = salience_BTF * (bins - salience_BTF.argmax(2, true)).abs().le(kPitchRadiusBins);
  const Tensor confidence = near.sum(2);
  return torch::stack({(near * bins).sum(2) / confidence, confidence}, 2);
}

class Harmonic final : public Network {
 public:
  explicit Harmonic(HarmonicPlan plan)
      : plan_(std::move(plan)),
        stack_sources_(register_buffer("stack_sources", stack_sources(plan_.stack))),
        pitch_layers_(add_layers("pitch", plan_.pitch_layers)),
        readout_(register_module("readout", nn::Linear(nn::LinearOptions(plan_.follow.channels, 1).bias(false)))),
        from_pitch_(register_module("from_pitch", std::make_shared<FrameLayer>(plan_.from_pitch))),
        from_spectrum_(register_module("from_spectrum", std::make_shared<FrameLayer>(plan_.from_spectrum))),
        time_layers_(add_layers("time", plan_.time_layers)),
        output_(register_module("output", nn::Linear(plan_.from_pitch.outputs, 2))),
        emphasis_(register_module("emphasis", nn::Linear(plan_.from_pitch.outputs, 1))) {
    // At first, every frame of a note counts alike.
    for (const Tensor& values : emphasis_->parameters()) nn::init::zeros_(values);
    if (plan_.teacher_features > 0) {
      features_ = register_module("features", nn::Linear(plan_.from_pitch.outputs, plan_.teacher_features));
    }
  }

  Context context() const override { return plan_.context; }

  Prediction forward(const Tensor& frames_BTF) override {
    const float compression = plan_.stack.compression;
    const Tensor spectrum = torch::constant_pad_nd(torch::log1p(compression * frames_BTF) / std::log1p(compression),
                                                   {0, kSpectrumChannels - kBins});
    const Tensor stack = stack_partials(spectrum);

    Tensor features = pitch_layers_.front()->forward(stack);
    for (const auto& layer : std::span(pitch_layers_).subspan(1)) {
      features = layer->forward(features, /*adds_input=*/true);
    }
    const Tensor log_salience = readout_(features).squeeze(3).log_softmax(2, torch::kFloat);
    const Tensor salience = log_salience.detach().exp();
    const Tensor pitch = pitch_of(salience);

    Tensor state = drop(from_pitch_->forward(follow(features, stack, salience, pitch).unsqueeze(2))) +
                   drop(from_spectrum_->forward(spectrum.unsqueeze(2)));
    for (const auto& layer : time_layers_) state = state + drop(layer->forward(state));
    state = state.squeeze(2);
    return {torch::cat({output_(state).to(torch::kFloat), pitch, emphasis_(state).to(torch::kFloat)}, 2), log_salience,
            features_ && is_training() ? features_(state).to(torch::kFloat) : Tensor()};
  }

 private:
  /// For each bin and channel of the stack, its column in a spectrum with the bins' heights appended.
  static Tensor stack_sources(const StackOptions& stack) {
    std::vector<std::int64_t> sources;
    for (int bin = 0; bin < stack.bins; ++bin) {
      for (const int shift : stack.shifts) sources.push_back(bin + shift < 0 ? kBins : std::min(bin + shift, kBins));
      sources.push_back(kSpectrumChannels + bin);
    }
    return torch::tensor(sources);
  }

  std::vector<std::shared_ptr<FrameLayer>> add_layers(const std::string& name,
                                                      const std::vector<HarmonicLayer>& plans) {
    const auto group = register_module(name, std::make_shared<nn::Module>());
    std::vector<std::shared_ptr<FrameLayer>> layers;
    layers.reserve(plans.size());
    for (const auto& plan : plans) {
      layers.push_back(group->register_module(std::to_string(layers.size()), std::make_shared<FrameLayer>(plan)));
    }
    return layers;
  }

  Tensor stack_partials(const Tensor& spectrum_BTF) const {
    const int bins = plan_.stack.bins;
    const Tensor heights = torch::arange(bins, spectrum_BTF.options()) / bins;
    // On a CPU, index_select is fast only on the second axis.
    return torch::cat({spectrum_BTF, heights.expand({spectrum_BTF.size(0), spectrum_BTF.size(1), bins})}, 2)
        .flatten(0, 1)
        .index_select(1, stack_sources_)
        .view({spectrum_BTF.size(0), spectrum_BTF.size(1), bins, kStackChannels});
  }

  Tensor follow(const Tensor& features, const Tensor& stack, const Tensor& salience, const Tensor& pitch) const {
    const Tensor weights_BTKF = neighbours(salience, plan_.follow.pool_offsets);
    const Tensor pooled = torch::cat({weights_BTKF.matmul(features), weights_BTKF.matmul(stack)}, 3).flatten(2);
    const Tensor bin = pitch.narrow(2, 0, 1);
    const Tensor step = neighbours(bin, plan_.follow.motion_offsets) - bin.unsqueeze(2);
    const Tensor motion = torch::cat({step / (1 + step.abs()), step.abs() / (4 + step.abs())}, 3).flatten(2);
    const Tensor followed = torch::cat({pooled, bin / plan_.stack.bins, pitch.narrow(2, 1, 1), motion}, 2);
    return torch::constant_pad_nd(followed, {0, plan_.follow.outputs() - followed.size(2)});
  }

  Tensor drop(const Tensor& values) const { return torch::dropout(values, dropout, is_training()); }

  HarmonicPlan plan_;
  Tensor stack_sources_;
  std::vector<std::shared_ptr<FrameLayer>> pitch_layers_;
  nn::Linear readout_;
  std::shared_ptr<FrameLayer> from_pitch_, from_spectrum_;
  std::vector<std::shared_ptr<FrameLayer>> time_layers_;
  nn::Linear output_, emphasis_;
  nn::Linear features_ = nullptr;
};

}  // namespace

std::shared_ptr<Network> make_harmonic(Checkpoint& checkpoint) {
  if (checkpoint.head != Head::kCurve) fail("harmonic's head must be curve");
  HarmonicPlan plan(checkpoint.hyperparameters);
  checkpoint.hyperparameters = plan.hyperparameters;
  return std::make_shared<Harmonic>(std::move(plan));
}

}  // namespace neume
