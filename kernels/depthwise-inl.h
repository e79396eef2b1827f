// The depthwise convolution of an inverted residual block, with the SiLU on either side of it.
#if defined(NEUME_KERNELS_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_DEPTHWISE_INL_H
#undef NEUME_KERNELS_DEPTHWISE_INL_H
#else
#define NEUME_KERNELS_DEPTHWISE_INL_H
#endif

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/activation-inl.h"
#include "kernels/efficientnet_layers.h"
#include "kernels/matrix_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// Works on one vector of channels at a time. `load` lays that vector of several windows out in `columns`, each column
/// of a map after the one before with zeros between, and `filter` slides down them. Taps that fall beside the map are
/// left out, which on these narrow maps is most of them.
class Depthwise {
 public:
  Depthwise(const Spatial& filters, MapShape input, std::size_t max_windows)
      : stride_(filters.stride),
        output_(filters.output(input)),
        positions_(static_cast<std::size_t>(input.height) * input.width),
        filter_size_((filters.size * filters.size + 1) * kLanes),
        filters_(filters.channels / kLanes * filter_size_) {
    const int radius = filters.size / 2;
    const int column = input.height + radius;
    window_size_ = input.width * column * kLanes;
    columns_size_ = max_windows * window_size_ + (radius + kRows * stride_) * kLanes;
    for (std::size_t row = 0; row < max_windows * positions_; ++row) {
      const std::size_t y = row % positions_ / input.width;
      places_.push_back(row / positions_ * window_size_ + (row % input.width * column + radius + y) * kLanes);
    }

    taps_.resize(output_.width);
    const int area = filters.size * filters.size;
    for (int x = 0; x < output_.width; ++x) {
      for (int tap = 0; tap < area; ++tap) {
        const int from = x * filters.stride + tap % filters.size - radius;
        if (from < 0 || from >= input.width) continue;
        taps_[x].push_back({(from * column + tap / filters.size) * kLanes, (tap + 1) * kLanes});
      }
    }
    for (int channel = 0; channel < filters.channels; ++channel) {
      float* lane = &filters_[channel / kLanes * filter_size_ + channel % kLanes];
      lane[0] = filters.bias[channel];
      for (int tap = 0; tap < area; ++tap) lane[(tap + 1) * kLanes] = filters.weights[channel * area + tap];
    }
  }

  /// The floats in `columns`, which must start as zeros.
  std::size_t columns_size() const { return columns_size_; }

  void load(Rows<const float> input, std::size_t windows, float* columns) const {
    for (std::size_t row = 0; row < windows * positions_; ++row) {
      hn::Store(hn::LoadU(kFloat, input[row]), kFloat, columns + places_[row]);
    }
  }

  HWY_NOINLINE void load_silu(Rows<const float> input, std::size_t windows, float* columns) const {
    const std::size_t last = windows * positions_ - 1;
    const std::uint32_t* places = places_.data();
    for (std::size_t row = 0; row <= last; row += kActivationVectors) {
      Floats values[kActivationVectors];
      NEUME_UNROLL
      for (std::size_t r = 0; r < kActivationVectors; ++r)
        values[r] = hn::LoadU(kFloat, input[std::min(row + r, last)]);
      activate<Activation::kSilu>(values);
      NEUME_UNROLL
      for (std::size_t r = 0; r < kActivationVectors; ++r) {
        hn::Store(values[r], kFloat, columns + places[std::min(row + r, last)]);
      }
    }
  }

  /// Writes silu(convolution) to `output`, a row a position, and its mean to `means`, a row a window, from `channel`
  /// on.
  void filter(const float* columns, std::size_t windows, std::size_t channel, Rows<float> output,
              Rows<float> means) const {
    const float* weights = &filters_[channel / kLanes * filter_size_];
    output.data += channel;
    means.data += channel;
    if (stride_ == 1) return filter<1>(columns, windows, weights, output, means);
    filter<2>(columns, windows, weights, output, means);
  }

 private:
  /// The outputs of a column that are computed together.
  static constexpr std::size_t kRows = 6;

  struct Tap {
    std::size_t input, weight;
  };

  template <std::size_t kStride>
  HWY_NOINLINE void filter(const float* columns, std::size_t windows, const float* weights, Rows<float> output,
                           Rows<float> means) const {
    const std::size_t height = output_.height;
    const std::size_t width = output_.width;
    const std::size_t step_down = width * output.stride;
    const Floats share = hn::Set(kFloat, 1 / static_cast<float>(height * width));
    for (std::size_t window = 0; window < windows; ++window, columns += window_size_) {
      Floats total = hn::Zero(kFloat);
      for (std::size_t x = 0; x < width; ++x) {
        const std::span<const Tap> taps = taps_[x];
        float* to = output[window * height * width + x];
        for (std::size_t y = 0; y < height; y += kRows) {
          Floats sums[kRows];
          convolve<kStride>(columns + y * kStride * kLanes, taps, weights, sums);
          activate<Activation::kSilu>(sums);
          NEUME_UNROLL
          for (std::size_t r = 0; r < kRows; ++r) {
            if (y + r >= height) continue;
            total = hn::Add(total, sums[r]);
            hn::StoreU(sums[r], kFloat, to);
            to += step_down;
          }
        }
      }
      hn::StoreU(hn::Mul(total, share), kFloat, means[window]);
    }
  }

  template <std::size_t kStride>
  static HWY_INLINE void convolve(const float* columns, std::span<const Tap> taps, const float* weights,
                                  Floats (&sums)[kRows]) {
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) sums[r] = hn::Load(kFloat, weights);
    for (const Tap& tap : taps) {
      const Floats weight = hn::Load(kFloat, weights + tap.weight);
      const float* input = columns + tap.input;
      NEUME_UNROLL
      for (std::size_t r = 0; r < kRows; ++r) {
        sums[r] = hn::MulAdd(weight, hn::Load(kFloat, input + r * kStride * kLanes), sums[r]);
      }
    }
  }

  std::size_t stride_;
  MapShape output_;
  std::size_t positions_, filter_size_, window_size_, columns_size_;
  hwy::AlignedVector<float> filters_;   ///< For each vector of channels, the bias and then the taps.
  std::vector<std::uint32_t> places_;   ///< Where each input row goes in the columns.
  std::vector<std::vector<Tap>> taps_;  ///< For each output column.
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
