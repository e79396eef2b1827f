// The depthwise convolution of an inverted residual block, with the SiLU on either side of it.
#if defined(NEUME_KERNELS_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_DEPTHWISE_INL_H
#undef NEUME_KERNELS_DEPTHWISE_INL_H
#else
#define NEUME_KERNELS_DEPTHWISE_INL_H
#endif

#include <hwy/aligned_allocator.h>

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/activation-inl.h"
#include "kernels/efficientnet_layers.h"
#include "kernels/matrix_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// Works on one vector of channels at a time. `load` lays that vector of several windows out in `columns`, each column
/// of a map after the one before with zeros between, and `filter` slides down them. Columns of the filter that fall
/// beside the map are left out, which on these narrow maps is most of them.
template <Precision kPrecision>
class Depthwise {
 public:
  Depthwise(const Spatial& filters, MapShape input, std::size_t max_windows)
      : size_(filters.size),
        stride_(filters.stride),
        output_(filters.output(input)),
        positions_(static_cast<std::size_t>(input.height) * input.width),
        filter_size_((1 + size_ * size_) * kLanes),
        filters_(filters.channels / kLanes * filter_size_),
        overlaps_(output_.width) {
    const int radius = size_ / 2;
    const int column = input.height + radius;
    window_size_ = input.width * column * kLanes;
    columns_size_ = max_windows * window_size_ + (radius + kRows * stride_) * kLanes;
    for (std::size_t row = 0; row < max_windows * positions_; ++row) {
      const std::size_t y = row % positions_ / input.width;
      places_.push_back(row / positions_ * window_size_ + (row % input.width * column + radius + y) * kLanes);
    }
    for (int x = 0; x < output_.width; ++x) {
      for (int across = 0; across < size_; ++across) {
        const int from = x * stride_ + across - radius;
        if (from >= 0 && from < input.width)
          overlaps_[x].push_back({from * column * kLanes, (1 + across * size_) * kLanes});
      }
    }
    const float* weight = filters.weights.data();
    for (int channel = 0; channel < filters.channels; ++channel) {
      float* lane = &filters_[channel / kLanes * filter_size_ + channel % kLanes];
      lane[0] = filters.bias[channel];
      for (int tap = 0; tap < size_ * size_; ++tap) lane[(1 + tap % size_ * size_ + tap / size_) * kLanes] = *weight++;
    }
  }

  /// The floats in `columns`, which must start as zeros.
  std::size_t columns_size() const { return columns_size_; }

  void load(Rows<const float> input, std::size_t windows, float* columns) const {
    const std::uint32_t* places = places_.data();
    const std::size_t rows = windows * positions_;
    for (std::size_t row = 0; row < rows; ++row) {
      hn::Store(hn::LoadU(kFloat, input[row]), kFloat, columns + places[row]);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void load_silu(Rows<const float> input, std::size_t windows, float* columns) const {
    const std::uint32_t* places = places_.data();
    silu<kPrecision>(
        windows * positions_, [=](std::size_t row) HWY_ATTR { return hn::LoadU(kFloat, input[row]); },
        [=](std::size_t row, Floats value) HWY_ATTR { hn::Store(value, kFloat, columns + places[row]); });
  }

  /// Writes silu(convolution) to `output`, a row a position, and its mean to `means`, a row a window, from `channel`
  /// on.
  void filter(const float* columns, std::size_t windows, std::size_t channel, Rows<float> output,
              Rows<float> means) const {
    const auto sized = size_ == 3 ? (stride_ == 1 ? &Depthwise::slide<3, 1> : &Depthwise::slide<3, 2>)
                                  : (stride_ == 1 ? &Depthwise::slide<5, 1> : &Depthwise::slide<5, 2>);
    (this->*sized)(columns, windows, &filters_[channel / kLanes * filter_size_], {output.data + channel, output.stride},
                   {means.data + channel, means.stride});
  }

 private:
  /// The outputs of a column that are computed together.
  static constexpr std::size_t kRows = 6;

  /// A column of the filter, and the column of the input under it.
  struct Overlap {
    std::size_t input, weights;
  };

  template <std::size_t kSize, std::size_t kStride>
  void slide(const float* columns, std::size_t windows, const float* weights, Rows<float> output,
             Rows<float> means) const {
    const std::size_t height = output_.height;
    const std::size_t width = output_.width;
    const Floats share = hn::Set(kFloat, 1 / static_cast<float>(height * width));
    for (std::size_t window = 0; window < windows; ++window, columns += window_size_) {
      Floats total = hn::Zero(kFloat);
      for (std::size_t x = 0; x < width; ++x) {
        const std::span<const Overlap> overlaps = overlaps_[x];
        const Rows<float> column{output[window * height * width + x], width * output.stride};
        for (std::size_t y = 0; y < height; y += kRows) {
          Floats sums[kRows];
          NEUME_UNROLL
          for (std::size_t r = 0; r < kRows; ++r) sums[r] = hn::Load(kFloat, weights);
          for (const Overlap& overlap : overlaps) {
            convolve<kSize, kStride>(columns + y * kStride * kLanes + overlap.input, weights + overlap.weights, sums);
          }
          silu<kPrecision>(sums);
          total = hn::Add(total, store(sums, height - y, {column[y], column.stride}));
        }
      }
      hn::StoreU(hn::Mul(total, share), kFloat, means[window]);
    }
  }

  template <std::size_t kSize, std::size_t kStride>
  static HWY_INLINE void convolve(const float* column, const float* weights, Floats (&sums)[kRows]) {
    NEUME_UNROLL
    for (std::size_t tap = 0; tap < kSize; ++tap) {
      NEUME_UNROLL
      for (std::size_t r = 0; r < kRows; ++r) {
        const Floats input = hn::Load(kFloat, column + (r * kStride + tap) * kLanes);
        sums[r] = hn::MulAdd(hn::Load(kFloat, weights + tap * kLanes), input, sums[r]);
      }
    }
  }

  /// Stores at most `count` of `values`, and returns their sum. A branch for each row would make the compiler compute
  /// the rows one after another.
  static HWY_INLINE Floats store(const Floats (&values)[kRows], std::size_t count, Rows<float> to) {
    Floats sum = values[0];
    if (count >= kRows) {
      NEUME_UNROLL
      for (std::size_t r = 0; r < kRows; ++r) hn::StoreU(values[r], kFloat, to[r]);
      NEUME_UNROLL
      for (std::size_t r = 1; r < kRows; ++r) sum = hn::Add(sum, values[r]);
      return sum;
    }
    HWY_ALIGN float all[kRows * kLanes];
    NEUME_UNROLL
    for (std::size_t r = 1; r < kRows; ++r) hn::Store(values[r], kFloat, all + r * kLanes);
    hn::StoreU(sum, kFloat, to[0]);
    for (std::size_t r = 1; r < count; ++r) {
      const Floats value = hn::Load(kFloat, all + r * kLanes);
      hn::StoreU(value, kFloat, to[r]);
      sum = hn::Add(sum, value);
    }
    return sum;
  }

  int size_, stride_;
  MapShape output_;
  std::size_t positions_, filter_size_, window_size_, columns_size_;
  hwy::AlignedVector<float> filters_;  ///< For each vector of channels, the bias and then the taps, column by column.
  std::vector<std::uint32_t> places_;  ///< Where each input row goes in the columns.
  std::vector<std::vector<Overlap>> overlaps_;  ///< For each output column.
};

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
