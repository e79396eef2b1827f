#include "kernels/winograd_steps_cpu.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd_steps_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

void evaluate_row(const float* row, winograd::RowShape shape, Rows<float> points) {
  const auto [bins, channels] = shape;
  const Floats two = hn::Set(kFloat, 2), four = hn::Set(kFloat, 4), five = hn::Set(kFloat, 5);
  for (std::size_t bin = 0; bin < bins; bin += 4) {
    for (std::size_t i = 0; i < channels; i += kLanes) {
      const float* in = row + bin * channels + i;
      const Floats d0 = bin > 0 ? hn::LoadU(kFloat, in - channels) : hn::Zero(kFloat);
      const Floats d1 = hn::LoadU(kFloat, in), d2 = hn::LoadU(kFloat, in + channels);
      const Floats d3 = hn::LoadU(kFloat, in + 2 * channels), d4 = hn::LoadU(kFloat, in + 3 * channels);
      const Floats d5 = bin + 4 < bins ? hn::LoadU(kFloat, in + 4 * channels) : hn::Zero(kFloat);
      const Floats even1 = hn::NegMulAdd(four, d2, d4), odd1 = hn::NegMulAdd(four, d1, d3);
      const Floats even2 = hn::Sub(d4, d2), odd2 = hn::Sub(d3, d1);
      const std::size_t at = bin / 4 * channels + i;
      hn::Store(hn::MulAdd(four, d0, hn::NegMulAdd(five, d2, d4)), kFloat, points[0] + at);
      hn::Store(hn::Add(even1, odd1), kFloat, points[1] + at);
      hn::Store(hn::Sub(even1, odd1), kFloat, points[2] + at);
      hn::Store(hn::MulAdd(two, odd2, even2), kFloat, points[3] + at);
      hn::Store(hn::NegMulAdd(two, odd2, even2), kFloat, points[4] + at);
      hn::Store(hn::MulAdd(four, d1, hn::NegMulAdd(five, d3, d5)), kFloat, points[5] + at);
    }
  }
}

void interpolate_row(Rows<const float> points, winograd::RowShape shape, bool relu, const float* residual, float* row) {
  const auto [bins, channels] = shape;
  const Floats two = hn::Set(kFloat, 2), four = hn::Set(kFloat, 4), eight = hn::Set(kFloat, 8);
  for (std::size_t bin = 0; bin < bins; bin += 4) {
    for (std::size_t i = 0; i < channels; i += kLanes) {
      const auto point = [&](std::size_t p) HWY_ATTR { return hn::Load(kFloat, points[p] + bin / 4 * channels + i); };
      const auto store = [&](std::size_t step, Floats values) HWY_ATTR {
        const std::size_t at = (bin + step) * channels + i;
        if (relu) values = hn::Max(values, hn::Zero(kFloat));
        if (residual != nullptr) values = hn::Add(values, hn::LoadU(kFloat, residual + at));
        hn::StoreU(values, kFloat, row + at);
      };
      const Floats even1 = hn::Add(point(1), point(2)), odd1 = hn::Sub(point(1), point(2));
      const Floats even2 = hn::Add(point(3), point(4)), odd2 = hn::Sub(point(3), point(4));
      store(0, hn::Add(hn::Add(point(0), even1), even2));
      store(1, hn::MulAdd(two, odd2, odd1));
      store(2, hn::MulAdd(four, even2, even1));
      store(3, hn::Add(hn::MulAdd(eight, odd2, odd1), point(5)));
    }
  }
}

void spread_row(const float* row, winograd::RowShape shape, Rows<float> points) {
  const auto [bins, channels] = shape;
  const Floats two = hn::Set(kFloat, 2), four = hn::Set(kFloat, 4);
  for (std::size_t bin = 0; bin < bins; bin += 4) {
    for (std::size_t i = 0; i < channels; i += kLanes) {
      const float* in = row + bin * channels + i;
      const Floats g0 = hn::LoadU(kFloat, in), g1 = hn::LoadU(kFloat, in + channels);
      const Floats g2 = hn::LoadU(kFloat, in + 2 * channels), g3 = hn::LoadU(kFloat, in + 3 * channels);
      const Floats even1 = hn::Add(g0, g2), odd1 = hn::Add(g1, g3);
      const Floats even2 = hn::MulAdd(four, g2, g0), odd2 = hn::MulAdd(four, g3, g1);
      const std::size_t at = bin / 4 * channels + i;
      hn::Store(g0, kFloat, points[0] + at);
      hn::Store(hn::Add(even1, odd1), kFloat, points[1] + at);
      hn::Store(hn::Sub(even1, odd1), kFloat, points[2] + at);
      hn::Store(hn::MulAdd(two, odd2, even2), kFloat, points[3] + at);
      hn::Store(hn::NegMulAdd(two, odd2, even2), kFloat, points[4] + at);
      hn::Store(g3, kFloat, points[5] + at);
    }
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(evaluate_row);
HWY_EXPORT(interpolate_row);
HWY_EXPORT(spread_row);

void winograd::evaluate_rows(std::span<const float> map, RowShape shape, RowRange rows, Rows<float> points) {
  for (std::ptrdiff_t i = 0; i < rows.count; ++i, points.data += shape.point_size()) {
    const std::ptrdiff_t row = rows.first + i * rows.spacing;
    if (row >= 0 && row * shape.size() < map.size()) {
      HWY_DYNAMIC_DISPATCH(evaluate_row)(&map[row * shape.size()], shape, points);
    } else {
      for (std::size_t point = 0; point < kPoints; ++point) std::fill_n(points[point], shape.point_size(), 0.0F);
    }
  }
}

void winograd::interpolate_row(Rows<const float> points, RowShape shape, bool relu, const float* residual, float* row) {
  HWY_DYNAMIC_DISPATCH(interpolate_row)(points, shape, relu, residual, row);
}

void winograd::spread_row(const float* row, RowShape shape, Rows<float> points) {
  HWY_DYNAMIC_DISPATCH(spread_row)(row, shape, points);
}

}  // namespace neume::cpu
#endif
