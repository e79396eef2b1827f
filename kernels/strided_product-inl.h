// A `StridedProduct`, computed in tiles that fill the vector registers.
#if defined(NEUME_KERNELS_STRIDED_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_STRIDED_PRODUCT_INL_H
#undef NEUME_KERNELS_STRIDED_PRODUCT_INL_H
#else
#define NEUME_KERNELS_STRIDED_PRODUCT_INL_H
#endif

#include "kernels/arithmetic-inl.h"
#include "kernels/training_steps_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// Computes `kColumns` columns from `column` on, and the rows from `row` on: in tiles of `kRows`, then in smaller ones.
template <class Math, std::size_t kColumns, std::size_t kRows>
HWY_NOINLINE void multiply_columns(const StridedProduct& product, std::size_t column, std::size_t row) {
  constexpr hn::CappedTag<float, kColumns> kTag;
  constexpr std::size_t kWidth = hn::MaxLanes(kTag);
  constexpr std::size_t kVectors = kColumns / kWidth;
  const Factor left = product.left;
  const Factor right = product.right;
  for (; row + kRows <= product.rows; row += kRows) {
    const Rows<float> output{product.output[row] + column, product.output.stride};
    hn::Vec<decltype(kTag)> sums[kRows * kVectors];
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) {
      NEUME_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r * kVectors + v] = product.adds ? hn::LoadU(kTag, output[r] + v * kWidth) : hn::Zero(kTag);
      }
    }
    const float* vectors = right.data + column / kPanel * right.across;
    for (std::size_t run = 0; run < product.runs; ++run) {
      const float* scalars = left.data + row * left.across + run * product.run_stride;
      for (std::size_t k = product.depth; k > 0; --k, scalars += left.along, vectors += right.along) {
        NEUME_UNROLL
        for (std::size_t r = 0; r < kRows; ++r) {
          const auto scalar = hn::Set(kTag, scalars[r * left.across]);
          NEUME_UNROLL
          for (std::size_t v = 0; v < kVectors; ++v) {
            sums[r * kVectors + v] =
                Math::multiply_add(scalar, hn::LoadU(kTag, vectors + v * kWidth), sums[r * kVectors + v]);
          }
        }
      }
    }
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) {
      NEUME_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[r * kVectors + v], kTag, output[r] + v * kWidth);
    }
  }
  if constexpr (kRows > 1) {
    constexpr std::size_t kFewerRows = kRows > 4 ? (kRows - 1) / 4 * 4 : kRows / 2;
    if (row < product.rows) multiply_columns<Math, kColumns, kFewerRows>(product, column, row);
  }
}

template <class Math>
void multiply_strided(const StridedProduct& product) {
  constexpr std::size_t kRows = HWY_MIN(4 + 4 * Math::kInputsPerStep, Math::kMaxSums * kLanes / kPanel);
  std::size_t column = 0;
  for (; column + kPanel <= product.columns; column += kPanel)
    multiply_columns<Math, kPanel, kRows>(product, column, 0);
  if (column < product.columns) multiply_columns<Math, kPanel / 2, kRows>(product, column, 0);
}

inline void pair_neighbours(const float* values, std::size_t count, float* words) {
  for_each_gated(values, nullptr, count, [&](std::size_t i, Floats low, Floats high) HWY_ATTR {
    store_up_to(hn::BitCast(kFloat, hn::OrderedDemote2To(Bfloat16::kHalves, low, high)), words + i / 2,
                (count - i) / 2);
  });
}

inline void pair_across(const float* first, const float* second, std::size_t count, float* words) {
  constexpr hn::RebindToUnsigned<FloatTag> kBits;
  const auto rounded = [&](const float* values, std::size_t i) HWY_ATTR {
    return hn::Add(hn::BitCast(kBits, load_up_to(values + i, count - i)), hn::Set(kBits, 0x8000));
  };
  for (std::size_t i = 0; i < count; i += kLanes) {
    auto pairs = hn::ShiftRight<16>(rounded(first, i));
    if (second != nullptr) pairs = hn::OrAnd(pairs, rounded(second, i), hn::Set(kBits, 0xffff0000));
    store_up_to(hn::BitCast(kFloat, pairs), words + i, count - i);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
