// The steps of batch norm and the activation after it, forward and backward.
#if defined(NEUME_KERNELS_NORM_STEPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_NORM_STEPS_INL_H
#undef NEUME_KERNELS_NORM_STEPS_INL_H
#else
#define NEUME_KERNELS_NORM_STEPS_INL_H
#endif

#include <type_traits>

#include "kernels/activation-inl.h"
#include "kernels/training_steps_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

/// One vector of channels in a block of rows. The block fits the cache, and is short enough to be summed in floats.
struct Strip {
  std::size_t channel, channels, first_row, end_row;

  HWY_INLINE Floats of_channels(const float* values) const { return load(values, 0); }

  HWY_INLINE Floats load(const float* values, std::size_t row) const {
    const float* from = values + row * channels + channel;
    if constexpr (kLanes > kTrainedChannelMultiple) return load_up_to(from, channels - channel);
    return hn::LoadU(kFloat, from);
  }

  HWY_INLINE void store(Floats vector, float* values, std::size_t row) const {
    float* to = values + row * channels + channel;
    if constexpr (kLanes > kTrainedChannelMultiple) return store_up_to(vector, to, channels - channel);
    hn::StoreU(vector, kFloat, to);
  }

  HWY_INLINE void add_to(double* sums, Floats first, Floats second) const {
    HWY_ALIGN float lanes[2][kLanes];
    hn::Store(first, kFloat, lanes[0]);
    hn::Store(second, kFloat, lanes[1]);
    for (std::size_t i = 0; i < HWY_MIN(kLanes, channels - channel); ++i) {
      sums[channel + i] += lanes[0][i];
      sums[channels + channel + i] += lanes[1][i];
    }
  }
};

template <typename Body>
HWY_INLINE void for_each_strip(Extent extent, const Body& body) {
  const std::size_t block = HWY_MAX(16, 512 / extent.channels * 4);
  for (std::size_t row = 0; row < extent.rows; row += block) {
    for (std::size_t channel = 0; channel < extent.channels; channel += kLanes) {
      body(Strip{channel, extent.channels, row, HWY_MIN(row + block, extent.rows)});
    }
  }
}

/// Calls `body(first, count)` for groups that cover a range. `count` is a constant, so a group can stay in registers.
template <typename Body>
HWY_INLINE void for_each_group(std::size_t first, std::size_t end, const Body& body) {
  for (; first + 4 <= end; first += 4) body(first, std::integral_constant<std::size_t, 4>());
  for (; first < end; ++first) body(first, std::integral_constant<std::size_t, 1>());
}

HWY_FLATTEN inline void add_moments(Extent extent, const float* x, const float* pivot, double* sums) {
  for_each_strip(extent, [=](Strip strip) HWY_ATTR {
    const Floats centre = strip.of_channels(pivot);
    Floats total = hn::Zero(kFloat);
    Floats squares = total;
    for_each_group(strip.first_row, strip.end_row, [&](std::size_t row, auto count) HWY_ATTR {
      Floats sum = hn::Sub(strip.load(x, row), centre);
      Floats square = hn::Mul(sum, sum);
      NEUME_UNROLL
      for (std::size_t i = 1; i < count.value; ++i) {
        const Floats value = hn::Sub(strip.load(x, row + i), centre);
        sum = hn::Add(sum, value);
        square = hn::MulAdd(value, value, square);
      }
      total = hn::Add(total, sum);
      squares = hn::Add(squares, square);
    });
    strip.add_to(sums, total, squares);
  });
}

/// A strip's share of a `Scaling`.
struct StripNorm {
  HWY_INLINE StripNorm(const Strip& strip, const Scaling& norm)
      : mean(strip.of_channels(norm.mean)), scale(strip.of_channels(norm.scale)), bias(strip.of_channels(norm.bias)) {}

  HWY_INLINE Floats operator()(Floats x) const { return hn::MulAdd(hn::Sub(x, mean), scale, bias); }

  Floats mean, scale, bias;
};

HWY_FLATTEN inline void activate(Extent extent, const float* x, const Scaling& scaling, Activation activation,
                                 const float* residual, float* output) {
  for_each_strip(extent, [&](Strip strip) HWY_ATTR {
    const StripNorm norm(strip, scaling);
    for_each_group(strip.first_row, strip.end_row, [&](std::size_t row, auto count) HWY_ATTR {
      Floats values[decltype(count)::value];
      NEUME_UNROLL
      for (std::size_t i = 0; i < count.value; ++i) values[i] = norm(strip.load(x, row + i));
      if (activation == Activation::kSilu) silu<Precision::kFloat32>(values);
      if (activation == Activation::kRelu) {
        NEUME_UNROLL
        for (std::size_t i = 0; i < count.value; ++i) values[i] = hn::ZeroIfNegative(values[i]);
      }
      if (residual != nullptr) {
        NEUME_UNROLL
        for (std::size_t i = 0; i < count.value; ++i) values[i] = hn::Add(values[i], strip.load(residual, row + i));
      }
      NEUME_UNROLL
      for (std::size_t i = 0; i < count.value; ++i) strip.store(values[i], output, row + i);
    });
  });
}

template <Activation kActivation>
HWY_NOINLINE HWY_FLATTEN void activate_backward_as(Extent extent, const float* x, const Scaling& scaling,
                                                   const float* gradient, float* g, double* sums, float* activated) {
  for_each_strip(extent, [&](Strip strip) HWY_ATTR {
    const StripNorm norm(strip, scaling);
    Floats total = hn::Zero(kFloat);
    Floats products = total;
    for_each_group(strip.first_row, strip.end_row, [&](std::size_t row, auto count) HWY_ATTR {
      Floats normed[decltype(count)::value];
      [[maybe_unused]] Floats tails[decltype(count)::value];
      NEUME_UNROLL
      for (std::size_t i = 0; i < count.value; ++i) {
        normed[i] = norm(strip.load(x, row + i));
        tails[i] = hn::Abs(normed[i]);
      }
      if constexpr (kActivation == Activation::kSilu) to_tails<Precision::kFloat32>(tails);
      NEUME_UNROLL
      for (std::size_t i = 0; i < count.value; ++i) {
        Floats value = strip.load(gradient, row + i);
        if constexpr (kActivation == Activation::kRelu) {
          value = hn::IfThenElseZero(hn::Gt(normed[i], hn::Zero(kFloat)), value);
        } else if constexpr (kActivation == Activation::kSilu) {
          const Floats gate = hn::IfNegativeThenElse(normed[i], tails[i], hn::Sub(hn::Set(kFloat, 1), tails[i]));
          const Floats result = hn::Mul(normed[i], gate);
          value = hn::Mul(value, hn::Add(hn::NegMulAdd(result, gate, result), gate));
          if (activated != nullptr) strip.store(result, activated, row + i);
        }
        total = hn::Add(total, value);
        products = hn::MulAdd(value, hn::Sub(strip.load(x, row + i), norm.mean), products);
        strip.store(value, g, row + i);
      }
    });
    strip.add_to(sums, total, products);
  });
}

inline void activate_backward(Extent extent, const float* x, const Scaling& scaling, Activation activation,
                              const float* gradient, float* g, double* sums, float* activated) {
  const auto step = activation == Activation::kSilu   ? activate_backward_as<Activation::kSilu>
                    : activation == Activation::kRelu ? activate_backward_as<Activation::kRelu>
                                                      : activate_backward_as<Activation::kNone>;
  step(extent, x, scaling, gradient, g, sums, activated);
}

HWY_FLATTEN inline void norm_backward(Extent extent, const float* x, const Scaling& scaling, float* g) {
  for_each_strip(extent, [&](Strip strip) HWY_ATTR {
    const StripNorm through_statistics(strip, {scaling.mean, scaling.slope, scaling.offset});
    const Floats scale = strip.of_channels(scaling.scale);
    for (std::size_t row = strip.first_row; row < strip.end_row; ++row) {
      strip.store(hn::MulAdd(strip.load(g, row), scale, through_statistics(strip.load(x, row))), g, row);
    }
  });
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
