// EfficientNet-b0 over 1x168x11 context windows, with timm's parameter names.

#include <array>

#include "base/error.h"
#include "base/grid.h"
#include "kernels/windows.h"
#include "models/fused_layers.h"
#include "models/network.h"
#include "models/plane_layers.h"
#include "models/torch_device.h"

namespace neume {
namespace {

namespace nn = torch::nn;
using torch::Tensor;

struct Stage {
  int blocks, size, stride, expansion, channels;
};

constexpr std::array<Stage, 7> kStages{{{1, 3, 1, 1, 16},
                                        {2, 3, 2, 6, 24},
                                        {2, 5, 2, 6, 40},
                                        {3, 3, 2, 6, 80},
                                        {3, 5, 1, 6, 112},
                                        {4, 5, 2, 6, 192},
                                        {1, 3, 1, 6, 320}}};
constexpr int kStemChannels = 32;
constexpr int kHeadChannels = 1280;
constexpr int kPatchChannels = 16;

bool trains_on_own_kernels(const Tensor& maps) { return trains_fused(maps) || trains_in_planes(maps); }

/// A convolution and its batch norm, which timm registers side by side in their `owner`.
struct NormedConvolution {
  NormedConvolution() = default;
  NormedConvolution(nn::Module& owner, const char* name, const char* norm_name, nn::Conv2dOptions options)
      : convolution(owner.register_module(name, nn::Conv2d(options.bias(false)))),
        norm(owner.register_module(norm_name, nn::BatchNorm2d(options.out_channels()))) {}

  Tensor operator()(const Tensor& maps) { return normalise(convolve_maps(maps, convolution), norm, Activation::kSilu); }

  nn::Conv2d convolution = nullptr;
  nn::BatchNorm2d norm = nullptr;
};

nn::Conv2dOptions square(int inputs, int outputs, int size, int stride) {
  return nn::Conv2dOptions(inputs, outputs, size).stride(stride).padding(size / 2);
}

/// From the means of the channels, [windows, channels], to a gate for each.
class SqueezeExcite : public nn::Module {
 public:
  SqueezeExcite(int channels, int squeezed)
      : reduce(register_module("conv_reduce", nn::Conv2d(channels, squeezed, 1))),
        expand(register_module("conv_expand", nn::Conv2d(squeezed, channels, 1))) {}

  Tensor forward(const Tensor& means) { return linear(expand, torch::silu(linear(reduce, means))).sigmoid(); }

  nn::Conv2d reduce, expand;

 private:
  static Tensor linear(const nn::Conv2d& layer, const Tensor& rows) {
    return torch::linear(rows, layer->weight.flatten(1), layer->bias);
  }
};

class InvertedResidualBlock : public nn::Module {
 public:
  InvertedResidualBlock(int inputs, int stride, const Stage& stage)
      : expands_(stage.expansion > 1), skips_(stride == 1 && inputs == stage.channels) {
    const int hidden = inputs * stage.expansion;
    if (expands_) expand_ = {*this, "conv_pw", "bn1", {inputs, hidden, 1}};
    depthwise_ = {*this, "conv_dw", expands_ ? "bn2" : "bn1",
                  square(hidden, hidden, stage.size, stride).groups(hidden)};
    gate_ = register_module("se", std::make_shared<SqueezeExcite>(hidden, inputs / 4));
    project_ = {*this, expands_ ? "conv_pwl" : "conv_pw", expands_ ? "bn3" : "bn2", {hidden, stage.channels, 1}};
  }

  Tensor forward(const Tensor& input) {
    if (expands_ && trains_on_own_kernels(input))
      return forward_fused(input, expand_.convolution->weight, expand_.norm);
    const Tensor hidden = depthwise_(expands_ ? expand_(input) : input);
    return finish(project_.convolution(hidden * gate_->forward(hidden.mean({2, 3})).unsqueeze(2).unsqueeze(3)), input);
  }

  /// The block on our own training kernels, with these weights and this norm as its expansion.
  Tensor forward_fused(const Tensor& input, const Tensor& expand_weights, nn::BatchNorm2d& expand_norm) {
    if (trains_in_planes(input)) {
      const Tensor hidden =
          filter_and_gate_planes(mix_planes(input, expand_weights),
                                 {expand_norm, depthwise_.norm, depthwise_.convolution, gate_->reduce, gate_->expand});
      return normalise_planes(mix_planes(hidden, project_.convolution->weight), project_.norm, Activation::kNone,
                              skips_ ? input : Tensor());
    }
    const HiddenMaps hidden =
        expand_and_filter(input, expand_weights, expand_norm, depthwise_.convolution, depthwise_.norm);
    return finish(gate_and_project(hidden, gate_->forward(hidden.means), project_.convolution->weight), input);
  }

 private:
  Tensor finish(const Tensor& projected, const Tensor& input) {
    return normalise(projected, project_.norm, Activation::kNone, skips_ ? input : Tensor());
  }

  bool expands_, skips_;
  NormedConvolution expand_, depthwise_, project_;
  std::shared_ptr<SqueezeExcite> gate_;
};

/// The window around each frame that has one, as channels-last images [clips * frames, 1, kBins, kWindowFrames].
Tensor windows_of(const Tensor& frames_BTF) {
  const auto clips = frames_BTF.size(0);
  const auto rows = frames_BTF.size(1);
  const Tensor centres = torch::arange(clips * rows, frames_BTF.options().dtype(torch::kLong))
                             .view({clips, rows})
                             .slice(1, kWindowRadius, rows - kWindowRadius)
                             .contiguous();
  const Tensor frames = frames_BTF.contiguous();
  const Tensor windows = torch::empty({centres.numel(), kBins, kWindowFrames, 1}, frames.options());
  gather_windows(values_of(frames), values_of<std::int64_t>(centres), values_of(windows),
                 kernel_device(frames.device()));
  return windows.permute({0, 3, 1, 2});
}

/// The pixels under each place of the stem's filter, as the channels of a map, and zeros up to `kPatchChannels`.
Tensor stem_patches(const Tensor& images) {
  const Tensor pixels = torch::constant_pad_nd(images.squeeze(1), {1, 1, 1, 1}).unfold(1, 3, 2).unfold(2, 3, 2);
  return torch::constant_pad_nd(pixels.flatten(3), {0, kPatchChannels - 9}).permute({0, 3, 1, 2});
}

class EfficientNet final : public Network {
 public:
  explicit EfficientNet(int outputs) : stem_(*this, "conv_stem", "bn1", square(1, kStemChannels, 3, 2)) {
    const auto stages = register_module("blocks", std::make_shared<nn::Module>());
    int channels = kStemChannels;
    for (const Stage& stage : kStages) {
      const auto blocks =
          stages->register_module(std::to_string(stages->children().size()), std::make_shared<nn::Module>());
      for (int i = 0; i < stage.blocks; ++i) {
        blocks_.push_back(blocks->register_module(
            std::to_string(i), std::make_shared<InvertedResidualBlock>(channels, i == 0 ? stage.stride : 1, stage)));
        channels = stage.channels;
      }
    }
    head_ = {*this, "conv_head", "bn2", {channels, kHeadChannels, 1}};
    classifier_ = register_module("classifier", nn::Linear(kHeadChannels, outputs));
  }

  Context context() const override { return {kWindowRadius, kWindowRadius}; }
  Context trimmed() const override { return context(); }

  Prediction forward(const Tensor& frames_BTF) override {
    const Tensor windows = windows_of(frames_BTF);
    // Training's batch norm needs the whole batch. Inference goes in pieces whose maps stay small.
    const std::int64_t piece = is_training() ? windows.size(0) : (windows.is_cuda() ? 2048 : 64);
    std::vector<Tensor> logits;
    for (const Tensor& images : windows.split(piece)) logits.push_back(classify(images));
    return {torch::cat(logits).to(torch::kFloat).unflatten(0, {frames_BTF.size(0), -1})};
  }

 private:
  Tensor classify(const Tensor& images) {
    Tensor maps = stem_and_first_block(images);
    for (const auto& block : std::span(blocks_).subspan(1)) maps = block->forward(maps);
    maps = trains_in_planes(maps)
               ? normalise_planes(mix_planes(maps, head_.convolution->weight), head_.norm, Activation::kSilu)
               : head_(maps);
    return classifier_(torch::dropout(maps.mean({2, 3}), dropout, is_training()));
  }

  /// The first block has no expansion. On patches, the stem is a 1x1 convolution, and can be fused with it as one.
  Tensor stem_and_first_block(const Tensor& images) {
    if (!trains_on_own_kernels(images)) return blocks_.front()->forward(stem_(images));
    const Tensor weights = torch::constant_pad_nd(stem_.convolution->weight.flatten(1), {0, kPatchChannels - 9});
    return blocks_.front()->forward_fused(stem_patches(images), weights, stem_.norm);
  }

  NormedConvolution stem_, head_;
  std::vector<std::shared_ptr<InvertedResidualBlock>> blocks_;
  nn::Linear classifier_ = nullptr;
};

}  // namespace

std::shared_ptr<Network> make_efficientnet(Checkpoint& checkpoint) {
  if (!checkpoint.hyperparameters.empty()) {
    fail("efficientnet has no setting '{}'", checkpoint.hyperparameters.begin()->first);
  }
  if (checkpoint.head == Head::kCurve) fail("efficientnet's head must be paper or paper_none");
  return std::make_shared<EfficientNet>(output_count(checkpoint.head));
}

}  // namespace neume
