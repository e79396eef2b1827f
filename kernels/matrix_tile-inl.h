// One panel of a matrix product, computed in tiles that fill the vector registers.
#if defined(NEUME_KERNELS_MATRIX_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_MATRIX_TILE_INL_H
#undef NEUME_KERNELS_MATRIX_TILE_INL_H
#else
#define NEUME_KERNELS_MATRIX_TILE_INL_H
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <span>

#include "kernels/arithmetic-inl.h"
#include "kernels/blocks.h"
#include "kernels/matrix_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

struct Panel {
  const float* weights;  ///< [words of a packed row, vectors * kLanes]
  const float* bias;
  std::size_t outputs, steps;
  std::span<const InputRun> runs;   ///< In steps.
  std::span<const float> upcoming;  ///< Weights to fetch into the cache meanwhile.
};

/// The dot products of `kRows` input rows with `kVectors` vectors of weight rows.
template <class Math, std::size_t kVectors>
class Tile {
 public:
  static constexpr std::size_t kRows = std::min<std::size_t>(8, Math::kMaxSums / kVectors);
  static constexpr std::size_t kWidth = kVectors * kLanes;

  /// Rows past the product's last repeat it, and are not stored.
  static HWY_INLINE void multiply(const Product& product, const Panel& panel, std::size_t first_row) {
    const std::size_t rows = std::min(kRows, product.rows - first_row);
    const float* inputs[kRows];
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) inputs[r] = product.input[first_row + std::min(r, rows - 1)];

    const std::size_t trailer = panel.steps * Math::kWordsPerStep;
    const float* weights_trailer = panel.weights + trailer * kWidth;
    typename Math::Sum sums[kRows][kVectors];
    for_each([&](std::size_t r, std::size_t v) HWY_ATTR {
      sums[r][v] = Math::start(inputs[r] + trailer, weights_trailer + v * kLanes, bias(panel, v));
    });

    for (const InputRun& run : panel.runs) {
      const float* weights = panel.weights + run.first * Math::kWordsPerStep * kWidth;
      const std::ptrdiff_t end = run.offset + static_cast<std::ptrdiff_t>(run.count * Math::kWordsPerStep);
      for (std::ptrdiff_t word = run.offset; word != end; word += Math::kWordsPerStep) {
        Math::step(sums, inputs, word, weights);
        weights += Math::kWordsPerStep * kWidth;
      }
    }

    Floats results[kRows][kVectors];
    for_each([&](std::size_t r, std::size_t v) HWY_ATTR {
      results[r][v] =
          Math::finish(sums[r][v], inputs[r] + trailer, weights_trailer + kWidth + v * kLanes, bias(panel, v));
    });
    if (product.relu) {
      for_each([&](std::size_t r, std::size_t v)
                   HWY_ATTR { results[r][v] = hn::Max(results[r][v], hn::Zero(kFloat)); });
    }

    const std::size_t stride = product.output.stride;
    float* output = product.output[first_row];
    const float* residual = product.residual == nullptr ? nullptr : product.residual + first_row * stride;
    if (rows < kRows || panel.outputs < kWidth) {
      HWY_ALIGN float whole[kRows * kWidth];
      store(results, {whole, kWidth});
      return store_part({whole, kWidth}, rows, panel.outputs, residual, {output, stride});
    }
    if (residual != nullptr) {
      for_each([&](std::size_t r, std::size_t v) HWY_ATTR {
        results[r][v] = hn::Add(results[r][v], hn::LoadU(kFloat, residual + r * stride + v * kLanes));
      });
    }
    store(results, {output, stride});
  }

 private:
  template <typename Body>
  static HWY_INLINE void for_each(const Body& body) {
    NEUME_UNROLL
    for (std::size_t r = 0; r < kRows; ++r) {
      NEUME_UNROLL
      for (std::size_t v = 0; v < kVectors; ++v) body(r, v);
    }
  }

  static HWY_INLINE Floats bias(const Panel& panel, std::size_t v) { return hn::Load(kFloat, panel.bias + v * kLanes); }

  static HWY_INLINE void store(const Floats (&results)[kRows][kVectors], Rows<float> to) {
    for_each([&](std::size_t r, std::size_t v) HWY_ATTR { hn::StoreU(results[r][v], kFloat, to[r] + v * kLanes); });
  }

  static HWY_INLINE void store_part(Rows<const float> from, std::size_t rows, std::size_t outputs,
                                    const float* residual, Rows<float> to) {
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t i = 0; i < outputs; i += kLanes) {
        Floats values = hn::Load(kFloat, from[r] + i);
        if (residual != nullptr) values = hn::Add(values, load_up_to(residual + r * to.stride + i, outputs - i));
        store_up_to(values, to[r] + i, outputs - i);
      }
    }
  }
};

template <class Math, std::size_t kVectors = Math::kMaxVectors>
HWY_NOINLINE HWY_FLATTEN void multiply_tiles(const Product& product, const Panel& panel) {
  if constexpr (kVectors > 1) {
    if (panel.outputs <= (kVectors - 1) * kLanes) return multiply_tiles<Math, kVectors - 1>(product, panel);
  }
  constexpr std::size_t kRows = Tile<Math, kVectors>::kRows;
  constexpr std::size_t kCacheLine = 64 / sizeof(float);
  const std::size_t share = divide_up(panel.upcoming.size(), product.rows / kRows + 1);
  std::size_t fetched = 0;
  for (std::size_t row = 0; row < product.rows; row += kRows) {
    const std::size_t end = std::min(fetched + share, panel.upcoming.size());
    for (; fetched < end; fetched += kCacheLine) hwy::Prefetch(panel.upcoming.data() + fetched);
    Tile<Math, kVectors>::multiply(product, panel, row);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
