#include "kernels/convolution_gradient_cpu.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution_gradient_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// sums[i, o] += the sum over `count` positions of left[position, i] * right[position, o].
void add_outer_products(const float* left, std::size_t inputs, const float* right, std::size_t outputs,
                        std::size_t count, float* sums) {
  constexpr std::size_t kVectors = kChannelMultiple / kLanes, kRows = std::max<std::size_t>(1, 8 / kVectors);
  for (std::size_t output = 0; output < outputs; output += kChannelMultiple) {
    for (std::size_t input = 0; input < inputs; input += kRows) {
      const auto place = [&](std::size_t k) {
        return sums + (input + k / kVectors) * outputs + output + k % kVectors * kLanes;
      };
      Floats tile[kRows * kVectors];
      NEUME_UNROLL
      for (std::size_t k = 0; k < kRows * kVectors; ++k) tile[k] = hn::LoadU(kFloat, place(k));
      const float *from_left = left + input, *from_right = right + output;
      for (std::size_t position = 0; position < count; ++position, from_left += inputs, from_right += outputs) {
        NEUME_UNROLL
        for (std::size_t k = 0; k < kRows * kVectors; ++k) {
          tile[k] = hn::MulAdd(hn::Set(kFloat, from_left[k / kVectors]),
                               hn::LoadU(kFloat, from_right + k % kVectors * kLanes), tile[k]);
        }
      }
      NEUME_UNROLL
      for (std::size_t k = 0; k < kRows * kVectors; ++k) hn::StoreU(tile[k], kFloat, place(k));
    }
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(add_outer_products);

void add_weight_gradient(const ConvolutionWeights& layer, std::span<const float> input,
                         std::span<const float> output_gradient, std::span<float> gradient) {
  using Index = std::ptrdiff_t;
  const Index bins = layer.bins, inputs = layer.inputs, outputs = layer.outputs, radius = layer.bin_taps / 2;
  check_channels("a convolution's input", layer.inputs, kChannelMultiple);
  check_channels("a convolution's output", layer.outputs, kChannelMultiple);
  const auto rows = static_cast<Index>(count_rows("weight gradient: input", input.size(), bins * inputs));
  check_size("weight gradient: output", output_gradient.size(), rows * bins * outputs);
  check_size("weight gradient", gradient.size(), layer.row_offsets.size() * layer.bin_taps * inputs * outputs);

  // A block is one run of positions that stays in the cache for all taps: the bins of a row, or rows of one bin.
  const Index block_rows = bins == 1 ? 32 : 1;
  for (Index block = 0; block < rows; block += block_rows) {
    float* sums = gradient.data();
    for (const Index offset : layer.row_offsets) {
      const Index first = std::max(block, -offset), end = std::min({block + block_rows, rows, rows - offset});
      for (Index shift = -radius; shift <= radius; ++shift, sums += inputs * outputs) {
        if (end <= first || bins <= std::abs(shift)) continue;
        const Index position = first * bins + std::max<Index>(0, -shift);
        HWY_DYNAMIC_DISPATCH(add_outer_products)(&input[(position + offset * bins + shift) * inputs], inputs,
                                                 &output_gradient[position * outputs], outputs,
                                                 (end - first) * bins - std::abs(shift), sums);
      }
    }
  }
}

}  // namespace neume::cpu
#endif
