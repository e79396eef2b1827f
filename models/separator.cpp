// A small U-Net after Spleeter (Hennequin and others, 2020), and the way from samples through it and back.
// Its maps, as frames x bands x channels:
//
//   T x 128 x 8 -> T x 128 x 16 ------------------------- + -> T x 128 x 16 -> the mask, T x 512
//                    T/2 x 64 x 32 -------------------- +
//                      T/2 x 32 x 48 ---------------- +
//                        T/2 x 1 x 256, dilated in time
//
// The bottleneck sees all bands at once, so it can tell which partials belong to one pitch.

#include "models/separator.h"

#include <c10/util/ScopeExit.h>

#include <numeric>
#include <type_traits>

#include "base/error.h"
#include "infer/separator.h"
#include "infer/settings.h"
#include "models/fused_layers.h"
#include "models/torch_device.h"
#include "models/weights.h"

namespace neume {
namespace {

namespace nn = torch::nn;
using torch::Tensor;
using Pair = torch::ExpandingArray<2>;

constexpr std::int64_t kOverlap = kStftWindowSamples / kStftHopSamples;
constexpr std::int64_t kBands = 128;
constexpr std::int64_t kBottomBands = kBands / 4;
/// A frame's level is the mean power of this many frames each way.
constexpr int kLevelFrames = 24;
/// What the convolutions outside the bottleneck add to the reach.
constexpr int kConvolutionFrames = 9;
/// The bins above the mask take the mean of this many at its top.
constexpr std::int64_t kEdgeBins = 128;
/// Beyond this many, decoding and writing take most of the time, and more would only cost memory.
constexpr int kMaxLanes = 8;

static_assert(Separator::kStepSamples == 2 * kStftHopSamples, "the network halves time once");

Tensor hann_window(torch::Device device) { return torch::hann_window(kStftWindowSamples, device); }

/// The samples that lie under a full set of windows. Unlike torch::istft, this never waits for the device.
Tensor overlap_and_add(const Tensor& spectrum_TF) {
  const Tensor window_KS = hann_window(spectrum_TF.device()).view({kOverlap, -1});
  const Tensor weights_KS = window_KS / window_KS.square().sum(0);
  const Tensor pieces_TKS = torch::fft_irfft(spectrum_TF).unflatten(1, {kOverlap, -1});
  const std::int64_t hops = spectrum_TF.size(0) - (kOverlap - 1);
  const auto piece = [&](std::int64_t k) { return pieces_TKS.select(1, k).narrow(0, kOverlap - 1 - k, hops); };
  const Tensor samples = piece(0) * weights_KS[0];
  for (std::int64_t k = 1; k < kOverlap; ++k) samples.addcmul_(piece(k), weights_KS[k]);
  return samples.flatten();
}

/// Changes the number of bands by moving neighbours into the channels, or back. In channels-last order nothing moves.
Tensor with_bands(const Tensor& maps_BCTF, std::int64_t bands) {
  return maps_BCTF.permute({0, 2, 3, 1})
      .reshape({maps_BCTF.size(0), maps_BCTF.size(2), bands, -1})
      .permute({0, 3, 1, 2});
}

/// Sizes are frames, then bands.
struct Shape {
  Pair kernel = 1, stride = 1, padding = 0, dilation = 1;
};

/// Convolution, batch norm and ReLU on [clips, channels, frames, bands], plus a residual if one is given.
template <typename Convolution, typename Options>
class UNetLayer : public nn::Module {
 public:
  UNetLayer(std::int64_t inputs, std::int64_t outputs, const Shape& shape)
      : convolution_(register_module("conv", Convolution(Options(inputs, outputs, shape.kernel)
                                                             .stride(shape.stride)
                                                             .padding(shape.padding)
                                                             .dilation(shape.dilation)
                                                             .bias(false)))),
        norm_(register_module("bn", nn::BatchNorm2d(outputs))) {}

  Tensor forward(const Tensor& maps, const Tensor& residual = {}) {
    if constexpr (std::is_same_v<Convolution, nn::Conv2d>) {
      return normalise(convolve_maps(maps, convolution_), norm_, Activation::kRelu, residual);
    } else {
      return normalise(in_training_precision(maps, convolution_), norm_, Activation::kRelu, residual);
    }
  }

 private:
  Convolution convolution_;
  nn::BatchNorm2d norm_;
};

using Plain = UNetLayer<nn::Conv2d, nn::Conv2dOptions>;
using Transposed = UNetLayer<nn::ConvTranspose2d, nn::ConvTranspose2dOptions>;

class UNet final : public MaskNetwork {
 public:
  UNet(const std::vector<int>& channels, int width, const std::vector<int>& dilations)
      : reach_frames_(kLevelFrames + kConvolutionFrames + 2 * std::reduce(dilations.begin(), dilations.end())) {
    const Shape keep{.kernel = 3, .padding = 1};
    const Shape halve_both{.kernel = 4, .stride = 2, .padding = 1};
    const Shape halve_bands{.kernel = {3, 4}, .stride = {1, 2}, .padding = 1};
    first_ = add<Plain>("first", 2 * kMaskBins / kBands, channels[0], keep);
    down1_ = add<Plain>("down1", channels[0], channels[1], halve_both);
    down2_ = add<Plain>("down2", channels[1], channels[2], halve_bands);
    squeeze_ = add<Plain>("squeeze", kBottomBands * channels[2], width, {});
    for (const int dilation : dilations) {
      const Shape over_time{.kernel = {3, 1}, .padding = {dilation, 0}, .dilation = {dilation, 1}};
      time_.push_back(add<Plain>(fmt::format("time{}", time_.size()), width, width, over_time));
    }
    expand_ = add<Plain>("expand", width, kBottomBands * channels[2], {});
    up2_ = add<Transposed>("up2", channels[2], channels[1], halve_bands);
    up1_ = add<Transposed>("up1", channels[1], channels[0], halve_both);
    last_ = add<Plain>("last", channels[0], channels[0], keep);
    // Two bands at a time make eight outputs, the fewest that tensor cores take.
    output_ = register_module("output", nn::Conv2d(2 * channels[0], 2 * kMaskBins / kBands, 1));
  }

  int reach_frames() const override { return reach_frames_; }

  Tensor forward(const Tensor& power_BTF) override {
    const Tensor top = first_->forward(compress(power_BTF));
    const Tensor middle = down1_->forward(top);
    const Tensor bottom = down2_->forward(middle);

    Tensor state = squeeze_->forward(with_bands(bottom, 1));
    for (const auto& layer : time_) state = state + torch::dropout(layer->forward(state), dropout, is_training());

    Tensor maps = with_bands(expand_->forward(state), kBottomBands) + bottom;
    maps = up2_->forward(maps, middle);
    maps = up1_->forward(maps, top);
    const Tensor logits = output_(with_bands(last_->forward(maps), kBands / 2));
    return logits.permute({0, 2, 3, 1}).flatten(2).to(torch::kFloat).sigmoid();
  }

 private:
  template <typename Kind>
  std::shared_ptr<Kind> add(const std::string& name, std::int64_t inputs, std::int64_t outputs, const Shape& shape) {
    return register_module(name, std::make_shared<Kind>(inputs, outputs, shape));
  }

  /// Magnitudes against the level around them, compressed two ways: one shows faint partials, and one loud peaks.
  static Tensor compress(const Tensor& power_BTF) {
    const Tensor level_B1T = torch::avg_pool1d(power_BTF.mean(2).unsqueeze(1), 2 * kLevelFrames + 1, 1, kLevelFrames,
                                               /*ceil_mode=*/false, /*count_include_pad=*/false);
    const Tensor magnitude = (power_BTF / (level_B1T.transpose(1, 2) + 1e-30)).sqrt_().unflatten(2, {kBands, -1});
    return torch::cat({(300 * magnitude).add_(1).log_().div_(3), magnitude.sqrt()}, 3).permute({0, 3, 1, 2});
  }

  int reach_frames_;
  std::shared_ptr<Plain> first_, down1_, down2_, squeeze_, expand_, last_;
  std::vector<std::shared_ptr<Plain>> time_;
  std::shared_ptr<Transposed> up2_, up1_;
  nn::Conv2d output_ = nullptr;
};

class TorchSeparator final : public Separator {
 public:
  TorchSeparator(Checkpoint checkpoint, Device device)
      : device_(std::move(device)), network_(make_mask_network(checkpoint)) {
    const OnDevice on_device(device_);
    load_weights(*network_, checkpoint);
    network_->eval();
    network_->to(torch_device(device_));
  }

  std::size_t halo_samples() const override { return halo_hops() * kStftHopSamples; }

  std::size_t lanes() const override { return std::min(device_.pool().size(), kMaxLanes); }

  void run(std::span<const float> mix, std::span<float> voice) override {
    // The maps are small, so threads that each take a piece of time beat LibTorch's own, which share each layer.
    const std::size_t steps = voice.size() / kStepSamples;
    const std::size_t pieces = std::clamp<std::size_t>(voice.size() / halo_samples() / 2, 1, lanes());
    const auto restore = c10::make_scope_exit([threads = at::get_num_threads()] { at::set_num_threads(threads); });
    device_.pool().parallel_for(pieces, [&](std::size_t i, int) {
      const std::size_t begin = steps * i / pieces * kStepSamples;
      const std::size_t size = steps * (i + 1) / pieces * kStepSamples - begin;
      run_piece(mix.subspan(begin, size + 2 * halo_samples()), voice.subspan(begin, size));
    });
  }

 private:
  std::int64_t halo_hops() const { return (network_->reach_frames() + kOverlap) / 2 * 2; }

  void run_piece(std::span<const float> mix, std::span<float> voice) const {
    const OnDevice on_device(device_.is_cuda() ? device_ : Device::cpu(1));
    const c10::InferenceMode inference;
    try {
      const Tensor samples = torch::from_blob(const_cast<float*>(mix.data()), {std::ssize(mix)});
      torch::from_blob(voice.data(), {std::ssize(voice)}).copy_(find_voice(samples.to(torch_device(device_))));
    } catch (const c10::OutOfMemoryError&) {
      fail("out of memory for separation; use the device cpu");
    }
  }

  Tensor find_voice(const Tensor& mix) const {
    const std::int64_t margin = halo_hops() - (kOverlap - 1);
    const Tensor all_frames = short_time_spectrum(mix);
    const Tensor power = power_of(all_frames.slice(1, 0, kMaskBins));
    const Tensor mask = network_->forward(power.unsqueeze(0))[0].slice(0, margin, -margin);
    const Tensor spectrum = all_frames.slice(0, margin, -margin);
    spectrum.slice(1, 0, kMaskBins).mul_(mask);
    torch::view_as_real(spectrum.slice(1, kMaskBins)).mul_(mask.slice(1, -kEdgeBins).mean(1).view({-1, 1, 1}));
    return overlap_and_add(spectrum);
  }

  Device device_;
  std::shared_ptr<MaskNetwork> network_;
};

std::unique_ptr<Separator> make_torch_separator(const Checkpoint& checkpoint, const DeviceChoice& choice, int threads) {
  return std::make_unique<TorchSeparator>(checkpoint, open_torch_device(choice, threads));
}

}  // namespace

Tensor short_time_spectrum(const Tensor& samples) {
  return torch::fft_rfft(samples.unfold(-1, kStftWindowSamples, kStftHopSamples) * hann_window(samples.device()));
}

Tensor power_of(const Tensor& spectrum) {
  const Tensor parts = torch::view_as_real(spectrum).square();
  return parts.select(-1, 0) + parts.select(-1, 1);
}

std::shared_ptr<MaskNetwork> make_mask_network(Checkpoint& checkpoint) {
  const Settings settings(kSeparator, {{"channels", {16, 32, 48}}, {"width", {256}}, {"dilations", {1, 2, 4, 8, 1}}},
                          checkpoint.hyperparameters);
  const std::vector<int> channels = settings.integers("channels", 8, 256, 8);
  if (channels.size() != 3) fail("separator's channels needs 3 values, not {}", channels.size());
  checkpoint.hyperparameters = settings.all();
  return std::make_shared<UNet>(channels, settings.integer("width", 8, 1024, 8), settings.integers("dilations", 1, 32));
}

}  // namespace neume

extern "C" {
neume::SeparatorFactory neume_separator_factory = neume::make_torch_separator;
}
