#include <algorithm>
#include <string>
#include <vector>

#include "kernels/depthwise_cuda.h"

namespace neume::cuda {

struct ExpandAndFilter::Arguments {
  TileMap input, filtered, means;
  TiledLinear expand;    ///< With no steps, the block has no expansion.
  const uint2* filters;  ///< [groups, taps and then the bias, 16 channels] in fp16
  int packs, input_height, output_height;
};

namespace {

using Arguments = ExpandAndFilter::Arguments;

/// The most pixels that a warp has the registers to expand at once.
constexpr int kRunPixels = 6;

/// A depthwise convolution of one group of channels that takes its input row by row, and keeps in registers the output
/// rows that are still open. Taps that fall only on padding are never loaded or multiplied.
template <int kSize, int kStride, int kWidth>
class RollingFilter {
 public:
  static constexpr int kRadius = kSize / 2;
  static constexpr int kOutputWidth = (kWidth - 1) / kStride + 1;
  /// Input rows `kStride * q` and on complete output row `q - kLag`.
  static constexpr int kLag = kRadius / kStride;
  static constexpr int kOpenRows = kLag + 1 + (kStride - 1 + kRadius) / kStride;

  __device__ RollingFilter(const uint2* filters, int group) {
    filters += group * (kTaps + 1) * 4 + lane_index() % 4;
#pragma unroll
    for (int tap = 0; tap <= kTaps; ++tap) {
      const uint2 words = __ldg(filters + tap * 4);
      memcpy(static_cast<void*>(weights_[tap]), &words, sizeof(words));
    }
#pragma unroll
    for (int row = 0; row < kOpenRows; ++row) clear(row);
  }

  /// Adds the pixel at `column` of an input row that lies `phase` rows after a multiple of the stride.
  __device__ void add(const Tile& pixel, int phase, int column) {
#pragma unroll
    for (int row = 0; row < kOpenRows; ++row) {
#pragma unroll
      for (int x = 0; x < kOutputWidth; ++x) {
        const int down = phase + kRadius - kStride * (row - kLag), across = column + kRadius - kStride * x;
        if (down < 0 || down >= kSize || across < 0 || across >= kSize) continue;
        Tile& sum = open_[row][x];
        sum = each_pair(
            [&](int i) { return __hfma2(pixel.pairs[i], weights_[down * kSize + across][i / 2], sum.pairs[i]); });
      }
    }
  }

  __device__ const Tile& oldest(int column) const { return open_[0][column]; }

  __device__ void advance() {
#pragma unroll
    for (int row = 1; row < kOpenRows; ++row) {
#pragma unroll
      for (int x = 0; x < kOutputWidth; ++x) open_[row - 1][x] = open_[row][x];
    }
    clear(kOpenRows - 1);
  }

 private:
  static constexpr int kTaps = kSize * kSize;

  __device__ void clear(int row) {
#pragma unroll
    for (int x = 0; x < kOutputWidth; ++x) open_[row][x] = each_pair([&](int i) { return weights_[kTaps][i / 2]; });
  }

  __half2 weights_[kTaps + 1][2];
  Tile open_[kOpenRows][kOutputWidth];
};

/// The expansion of one group of channels at `kPixels` pixels.
template <int kUnroll, int kPixels>
__device__ void expand(const TiledLinear& layer, const PixelRun& input, int group, Tile (&pixels)[kPixels]) {
  if (layer.steps == 0) {
#pragma unroll
    for (int p = 0; p < kPixels; ++p) pixels[p] = input(group, p);
    return;
  }
  Products<kPixels, 1> products(layer, group);
  products.template add<kUnroll>(0, layer.steps, input);
#pragma unroll
  for (int p = 0; p < kPixels; ++p) pixels[p] = silu_of_twice(narrow(products.sums[p][0]));
}

/// A warp takes 16 channels of 16 windows down one band of the map, `kRows` input rows at a time. The expanded map
/// never leaves its registers. The warps of a block read the same input, which they share through the L1 cache.
template <int kSize, int kStride, int kWidth, int kRows>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) expand_and_filter(const Arguments a) {
  using Filter = RollingFilter<kSize, kStride, kWidth>;
  const auto [pack, band, group] = WarpPlace(a.means.pixels, a.filtered.groups);
  if (pack >= a.packs) return;
  const int first_output = band * a.output_height / a.means.pixels;
  const int end_output = (band + 1) * a.output_height / a.means.pixels;
  const int first_input = max(0, first_output * kStride - Filter::kRadius) / kStride * kStride;
  const int end_input = min(a.input_height, (end_output - 1) * kStride + Filter::kRadius + 1);

  Filter filter(a.filters, group);
  Sums total{};
  Tile* const filtered = a.filtered.at(pack, group);
  int output_row = first_input / kStride - Filter::kLag;
  const auto finish_row = [&, filtered] {
    if (output_row >= first_output && output_row < end_output) {
#pragma unroll
      for (int x = 0; x < Filter::kOutputWidth; ++x) {
        const Tile pixel = silu_of_twice(filter.oldest(x));
        store(filtered + (output_row * Filter::kOutputWidth + x) * kWarp, pixel);
        add_tile(total, pixel);
      }
    }
    filter.advance();
    ++output_row;
  };

#pragma unroll 1
  for (int y = first_input; y < end_input; y += kRows) {
    constexpr int kRunRows = kRows * kWidth <= kRunPixels ? kRows : kRunPixels / kWidth;
    Tile pixels[kRunRows * kWidth];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (row == 0 || y + row < end_input) {
        // Only narrow maps have many channels, and registers to spare for reading further ahead.
        if (row % kRunRows == 0)
          expand<kWidth == 1 ? 2 : 1>(a.expand, PixelRun(a.input, pack, (y + row) * kWidth), group, pixels);
#pragma unroll
        for (int x = 0; x < kWidth; ++x) filter.add(pixels[row % kRunRows * kWidth + x], row % kStride, x);
      }
      if (row % kStride == kStride - 1) finish_row();
    }
  }
#pragma unroll
  for (int row = 0; row < Filter::kLag; ++row) finish_row();

  const float scale = 1.0F / a.filtered.pixels;
  store(a.means.at(pack, group, band), narrow(transformed(total, [&](float sum) { return sum * scale; })));
}

struct Variant {
  int size, stride, width;
  ExpandAndFilter::Kernel kernel;
};

template <int kSize, int kStride, int kWidth, int kRows>
Variant variant() {
  static_assert(kRows % kStride == 0);
  return {kSize, kStride, kWidth, expand_and_filter<kSize, kStride, kWidth, kRows>};
}

ExpandAndFilter::Kernel find_kernel(const Spatial& filters, int width) {
  for (const Variant& known : {variant<3, 1, 6, 1>(), variant<3, 2, 6, 2>(), variant<3, 1, 3, 2>(),
                               variant<5, 2, 3, 2>(), variant<5, 1, 2, 3>(), variant<3, 2, 2, 2>(),
                               variant<3, 1, 1, 6>(), variant<5, 1, 1, 6>(), variant<5, 2, 1, 6>()}) {
    if (known.size == filters.size && known.stride == filters.stride && known.width == width) return known.kernel;
  }
  throw Error("the GPU has no fp16 kernel for a filter of size " + std::to_string(filters.size) + " and stride " +
              std::to_string(filters.stride) + " on a map of width " + std::to_string(width) +
              "; use --precision fp32");
}

std::vector<uint2> pack_filters(const Spatial& filters) {
  const int taps = filters.size * filters.size;
  std::vector<__half> halves;
  for (int first = 0; first < filters.channels; first += kTileSide) {
    for (int tap = 0; tap <= taps; ++tap) {
      for (int channel = first; channel < first + kTileSide; ++channel) {
        float value = 0;
        if (channel < filters.channels)
          value = tap < taps ? filters.weights[channel * taps + tap] : filters.bias[channel];
        halves.push_back(to_half(kSiluScale * value));
      }
    }
  }
  std::vector<uint2> words(halves.size() / 4);
  std::memcpy(words.data(), halves.data(), words.size() * sizeof(uint2));
  return words;
}

}  // namespace

ExpandAndFilter::ExpandAndFilter(const InvertedResidual& block, MapShape input, const Device& device)
    : device_(device),
      input_(input),
      output_(block.depthwise.output(input)),
      kernel_(find_kernel(block.depthwise, input.width)),
      // Maps with few channels are cut into bands, so that each pack can still fill a multiprocessor.
      bands_(std::clamp(kResidentBlocks * kBlockWarps / groups_of(output_.channels, kTileSide), 1,
                        groups_of(output_.height, 8))),
      filters_(device, pack_filters(block.depthwise)) {
  if (block.expand.outputs > 0) expand_.emplace(device, block.expand.weights, block.expand.bias, kSiluScale);
}

void ExpandAndFilter::run(TileMap input, TileMap filtered, TileMap means, int packs) const {
  launch(device_, kernel_, warp_each(static_cast<std::size_t>(packs) * bands_ * filtered.groups, kBlockWarps),
         {input, filtered, means, expand_ ? expand_->view() : TiledLinear{}, filters_.data(), packs, input_.height,
          output_.height});
}

}  // namespace neume::cuda
