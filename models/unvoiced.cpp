#include "models/unvoiced.h"

#include <numeric>
#include <span>

#include "infer/settings.h"
#include "infer/unvoiced.h"
#include "models/frame_layer.h"
#include "models/mfcc.h"
#include "models/torch_device.h"
#include "models/weights.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr std::int64_t kUnvoicedFramesAtOnce = 2048;

/// Wang and Jang's: four linear layers on the MFCCs of eleven frames.
class UnvoicedMlp final : public UnvoicedModule {
 public:
  UnvoicedMlp() : UnvoicedModule(kMfccFeatures, kFrames / 2, 0) {
    std::int64_t inputs = kFrames * kMfccFeatures;
    for (const std::int64_t outputs : {256, 128, 128, 1}) {
      layers_.push_back(
          register_module(fmt::format("linear{}", layers_.size() + 1), torch::nn::Linear(inputs, outputs)));
      inputs = outputs;
    }
  }

  Tensor features(const SampleSource& samples, int rate_hz, torch::Device device) const override {
    return mfcc_features(samples, rate_hz, device);
  }

  /// A steady gain adds nothing to the deltas.
  Tensor features_per_decibel() const override {
    return torch::constant_pad_nd(cepstral_basis(), {0, kMfccFeatures - kCepstra});
  }

  Tensor forward(const Tensor& rows_BTF) override {
    Tensor values = rows_BTF.unfold(1, kFrames, 1).transpose(2, 3).flatten(2).contiguous();
    for (auto& layer : std::span(layers_).first(layers_.size() - 1)) {
      values = torch::dropout(layer(values).relu(), dropout, is_training());
    }
    return layers_.back()(values).squeeze(2).to(torch::kFloat);
  }

 private:
  static constexpr std::int64_t kFrames = 11;

  std::vector<torch::nn::Linear> layers_;
};

/// Two convolutions over time and mel bands, and then dilated ones over time, whose reach tells a breath between
/// phrases from the noise of a room. A row holds the mel bands of two frames, 10 ms apart.
class UnvoicedCnn final : public UnvoicedModule {
 public:
  UnvoicedCnn(int channels, int width, const std::vector<int>& dilations)
      : UnvoicedModule(2 * kMel.bands, 0, 2 + std::reduce(dilations.begin(), dilations.end())),
        first_(
            add("first",
                {.inputs = 2 * kMel.bands / kMapBins, .outputs = channels, .row_offsets = {-1, 0, 1}, .bin_taps = 3})),
        second_(add("second", {.inputs = channels, .outputs = channels, .row_offsets = {-1, 0, 1}, .bin_taps = 3})),
        joined_(add("joined", {.inputs = kMapBins * channels, .outputs = width, .row_offsets = {0}})),
        output_(register_module("output", torch::nn::Linear(width, 1))) {
    for (const int step : dilations) {
      time_.push_back(add(fmt::format("time{}", time_.size()),
                          {.inputs = width, .outputs = width, .row_offsets = {-step, 0, step}}));
    }
  }

  Tensor features(const SampleSource& samples, int rate_hz, torch::Device device) const override {
    static const MelBank bank(kMel);
    std::vector<Tensor> blocks = mel_blocks(samples, rate_hz, bank, device);
    std::int64_t frames = 0;
    for (const Tensor& block : blocks) frames += block.size(0);
    if (frames % 2 == 1) blocks.push_back(blocks.back().slice(0, -1));
    return torch::cat(blocks).view({-1, 2 * kMel.bands});
  }

  Tensor features_per_decibel() const override { return torch::eye(kMel.bands).repeat({1, 2}); }

  Tensor forward(const Tensor& rows_BTF) override {
    const Tensor maps = rows_BTF.unflatten(2, {2, kMapBins, -1}).transpose(2, 3).flatten(3);
    Tensor state = joined_->forward(second_->forward(first_->forward(maps)).flatten(2).unsqueeze(2));
    for (const auto& layer : time_) state = state + torch::dropout(layer->forward(state), dropout, is_training());
    return output_(state.squeeze(2)).squeeze(2).to(torch::kFloat) * (is_training() ? 1 : kSayInSearch);
  }

 private:
  static constexpr MelOptions kMel{.window_samples = 320, .hop_samples = 160, .bands = 64};
  /// Of the maps, each of which has four bands of both frames as its channels.
  static constexpr int kMapBins = 16;
  /// The network has allowed for the lengths of segments already. At face value, the Viterbi search would count them
  /// again and lose short ones, which costs a point of R-precision.
  static constexpr double kSayInSearch = 4;

  std::shared_ptr<FrameLayer> add(const std::string& name, const HarmonicLayer& plan) {
    return register_module(name, std::make_shared<FrameLayer>(plan));
  }

  std::shared_ptr<FrameLayer> first_, second_, joined_;
  std::vector<std::shared_ptr<FrameLayer>> time_;
  torch::nn::Linear output_;
};

UnvoicedNetwork make_unvoiced_network(const Checkpoint& checkpoint, const DeviceChoice& choice, int threads) {
  const Device device = open_torch_device(choice, threads);
  const OnDevice loading(device);
  return [device, module = load_unvoiced_module(checkpoint, torch_device(device))](const SampleSource& samples,
                                                                                   int rate_hz) {
    const OnDevice running(device);
    return module->log_odds(module->features(samples, rate_hz, torch_device(device)));
  };
}

}  // namespace

UnvoicedModule::UnvoicedModule(std::int64_t features, std::int64_t trimmed, std::int64_t halo)
    : trimmed(trimmed),
      mean(register_buffer("mean", torch::zeros({features}))),
      deviation(register_buffer("deviation", torch::ones({features}))),
      halo_(halo) {}

Tensor UnvoicedModule::rows_of(const Tensor& features_TF) const {
  return torch::constant_pad_nd((features_TF.to(mean.device()) - mean).div_(deviation), {0, 0, trimmed - 1, trimmed});
}

std::vector<float> UnvoicedModule::log_odds(const Tensor& features_TF) {
  const c10::InferenceMode inference;
  const std::int64_t frames = features_TF.size(0) - 1;
  std::vector<float> all;
  if (frames < 1) return all;
  const Tensor rows_BTF = rows_of(features_TF).unsqueeze(0);
  for (std::int64_t first = 0; first < frames; first += kUnvoicedFramesAtOnce) {
    const std::int64_t before = std::min(first, halo_), count = std::min(kUnvoicedFramesAtOnce, frames - first);
    const Tensor crop = rows_BTF.slice(1, first - before, first + count + halo_ + 2 * trimmed);
    const std::vector<float> values = to_array(forward(crop).narrow(1, before, count)).values;
    all.append_range(values);
  }
  return all;
}

std::shared_ptr<UnvoicedModule> make_unvoiced_module(Checkpoint& checkpoint) {
  if (checkpoint.hyperparameters.empty()) return std::make_shared<UnvoicedMlp>();
  const Settings settings(kUnvoiced, {{"channels", {32}}, {"width", {64}}, {"dilations", {1, 2, 4, 8, 16, 1}}},
                          checkpoint.hyperparameters);
  checkpoint.hyperparameters = settings.all();
  return std::make_shared<UnvoicedCnn>(settings.integer("channels", 8, 128, 8), settings.integer("width", 8, 512, 8),
                                       settings.integers("dilations", 1, 64));
}

std::shared_ptr<UnvoicedModule> load_unvoiced_module(Checkpoint checkpoint, torch::Device device) {
  auto module = make_unvoiced_module(checkpoint);
  load_weights(*module, checkpoint);
  module->eval();
  module->to(device);
  return module;
}

}  // namespace neume

extern "C" {
neume::UnvoicedFactory neume_unvoiced_factory = neume::make_unvoiced_network;
}
