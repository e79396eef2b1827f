#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "kernels/matrix_cpu.h"

/// Winograd's F(4, 3) over bins. Four outputs of a three-tap filter read six inputs. Taken as polynomials and evaluated
/// at 0, 1, -1, 2, -2 and infinity, inputs and filter need six products in place of twelve (Lavin and Gray, 2016).
/// A row of a map is [bins, channels], and becomes six aligned `points`, each [bins / kTileBins, channels].
namespace neume::cpu::winograd {

inline constexpr std::size_t kPoints = 6, kTileBins = 4, kTaps = 3, kChannelMultiple = 16;

/// What each tap of a filter adds to each point, in sixths.
inline constexpr std::array<std::array<double, kTaps>, kPoints> kTapSixths{
    {{1.5, 0, 0}, {-1, -1, -1}, {-1, 1, -1}, {0.25, 0.5, 1}, {0.25, -0.5, 1}, {0, 0, 6}}};

struct RowShape {
  std::size_t bins = 0, channels = 0;

  std::size_t size() const { return bins * channels; }
  std::size_t point_size() const { return size() / kTileBins; }
};

/// `count` rows of a map, `spacing` apart.
struct RowRange {
  std::ptrdiff_t first = 0, spacing = 1, count = 0;
};

/// Evaluates input rows, and writes them one after another at each point. Those outside `map` are zeros.
void evaluate_rows(std::span<const float> map, RowShape shape, RowRange rows, Rows<float> points);

/// From `points` of products back to one `row`, then ReLU if asked for, then plus any `residual`.
void interpolate_row(Rows<const float> points, RowShape shape, bool relu, const float* residual, float* row);

/// From the gradient of an output `row` to that of its `points` of products.
void spread_row(const float* row, RowShape shape, Rows<float> points);

}  // namespace neume::cpu::winograd
