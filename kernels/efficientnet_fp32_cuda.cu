#include <optional>

#include "base/grid.h"
#include "kernels/efficientnet_fp32_cuda.h"
#include "kernels/plain_convolution_cuda.h"
#include "kernels/warp_cuda.h"
#include "kernels/windows.h"

namespace neume::cuda::fp32 {
namespace {

/// The distances between neighbours in a map.
struct Strides {
  int window, row, column, channel;
};

struct FilterArguments {
  MapShape from, to;
  Strides strides;
  int size, stride;
  const float *weights, *bias;
};

/// A thread computes one output.
__global__ void filter(FilterArguments a, const float* input, float* output, std::size_t count) {
  const std::size_t index = grid_thread();
  if (index >= count) return;
  const int pixels = a.to.height * a.to.width;
  const int channel = index % a.to.channels, pixel = index / a.to.channels % pixels;
  input += index / a.to.channels / pixels * a.strides.window + channel * a.strides.channel;
  float sum = a.bias[channel];
  for (int down = 0; down < a.size; ++down) {
    for (int across = 0; across < a.size; ++across) {
      const int y = pixel / a.to.width * a.stride + down - a.size / 2;
      const int x = pixel % a.to.width * a.stride + across - a.size / 2;
      if (y < 0 || y >= a.from.height || x < 0 || x >= a.from.width) continue;
      sum += a.weights[(channel * a.size + down) * a.size + across] * input[y * a.strides.row + x * a.strides.column];
    }
  }
  output[index] = silu(sum);
}

/// A thread averages one channel of one window.
__global__ void average(const float* maps, int pixels, int channels, float* means, std::size_t count) {
  const std::size_t index = grid_thread();
  if (index >= count) return;
  maps += index / channels * pixels * channels + index % channels;
  float sum = 0;
  for (int pixel = 0; pixel < pixels; ++pixel) sum += maps[pixel * channels];
  means[index] = sum / pixels;
}

void find_means(const Device& device, const float* maps, MapShape shape, float* means, std::size_t windows) {
  const std::size_t count = windows * shape.channels;
  launch(device, average, thread_each(count), maps, shape.height * shape.width, shape.channels, means, count);
}

PlainConvolution linear(const Pointwise& layer, MapShape over, Activation activation, const Device& device) {
  return {
      {over.height * over.width, layer.inputs, layer.outputs, {0}, 1, layer.weights, layer.bias}, activation, device};
}

constexpr MapShape kOnePixel{1, 1};

/// silu(filters(input))
class Filters : public WindowLayer {
 public:
  Filters(const Spatial& filters, MapShape input, Strides strides, const Device& device)
      : device_(device),
        weights_(device, filters.weights),
        bias_(device, filters.bias),
        arguments_{input, filters.output(input), strides, filters.size, filters.stride, weights_.data(), bias_.data()} {
  }

  std::size_t workspace_bytes() const override { return 0; }

  void run(const void* input, void* output, std::size_t windows, void*) const override {
    const std::size_t count = windows * arguments_.to.size();
    launch(device_, filter, thread_each(count), arguments_, static_cast<const float*>(input),
           static_cast<float*>(output), count);
  }

 private:
  Device device_;
  Buffer<float> weights_, bias_;
  FilterArguments arguments_;
};

class Block : public WindowLayer {
 public:
  Block(const InvertedResidual& block, MapShape input, const LayerTarget& target)
      : target_(target),
        expanded_{input.height, input.width, block.depthwise.channels},
        filtered_(block.depthwise.output(input)),
        squeezed_(block.squeeze.outputs),
        adds_input_(input.height == filtered_.height && input.width == filtered_.width &&
                    input.channels == block.project.outputs),
        depthwise_(block.depthwise, expanded_,
                   {static_cast<int>(expanded_.size()), input.width * expanded_.channels, expanded_.channels, 1},
                   target.device),
        squeeze_(linear(block.squeeze, kOnePixel, Activation::kSilu, target.device)),
        excite_(linear(block.excite, kOnePixel, Activation::kSigmoid, target.device)),
        project_(linear(block.project, filtered_, Activation::kNone, target.device)) {
    if (block.expand.outputs > 0) expand_.emplace(linear(block.expand, input, Activation::kSilu, target.device));
  }

  std::size_t workspace_bytes() const override {
    return target_.max_windows * (expanded_.size() + filtered_.size() + filtered_.channels + squeezed_) * sizeof(float);
  }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    const auto* from = static_cast<const float*>(input);
    float* expanded = static_cast<float*>(workspace);
    float* filtered = expanded + windows * expanded_.size();
    float* gates = filtered + windows * filtered_.size();
    float* squeezed = gates + windows * filtered_.channels;
    if (expand_) expand_->run(from, nullptr, nullptr, expanded, windows);
    depthwise_.run(expand_ ? expanded : from, filtered, windows, nullptr);
    find_means(target_.device, filtered, filtered_, gates, windows);
    squeeze_.run(gates, nullptr, nullptr, squeezed, windows);
    excite_.run(squeezed, nullptr, nullptr, gates, windows);
    project_.run(filtered, gates, adds_input_ ? from : nullptr, static_cast<float*>(output), windows);
  }

 private:
  LayerTarget target_;
  MapShape expanded_, filtered_;
  int squeezed_;
  bool adds_input_;
  std::optional<PlainConvolution> expand_;
  Filters depthwise_;
  PlainConvolution squeeze_, excite_, project_;
};

class Classifier : public WindowLayer {
 public:
  Classifier(const Pointwise& head, const Pointwise& classifier, MapShape input, const LayerTarget& target)
      : target_(target),
        widened_{input.height, input.width, head.outputs},
        head_(linear(head, input, Activation::kSilu, target.device)),
        classifier_(linear(classifier, kOnePixel, Activation::kNone, target.device)) {}

  std::size_t workspace_bytes() const override {
    return target_.max_windows * (widened_.size() + widened_.channels) * sizeof(float);
  }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    float* widened = static_cast<float*>(workspace);
    float* means = widened + windows * widened_.size();
    head_.run(static_cast<const float*>(input), nullptr, nullptr, widened, windows);
    find_means(target_.device, widened, widened_, means, windows);
    classifier_.run(means, nullptr, nullptr, static_cast<float*>(output), windows);
  }

 private:
  LayerTarget target_;
  MapShape widened_;
  PlainConvolution head_, classifier_;
};

}  // namespace

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target) {
  // Windows and their columns both step a frame at a time, and every filter reads the one channel.
  return std::make_unique<Filters>(filters, MapShape{kBins, kWindowFrames, 1}, Strides{kBins, 1, kBins, 0},
                                   target.device);
}

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target) {
  return std::make_unique<Block>(block, input, target);
}

std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target) {
  return std::make_unique<Classifier>(head, classifier, input, target);
}

}  // namespace neume::cuda::fp32
