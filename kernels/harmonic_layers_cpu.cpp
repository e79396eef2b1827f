// The layers that work row by row. The convolution is in convolution_cpu.cpp.
#include "kernels/harmonic_layers_cpu.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/grid.h"
#include "kernels/blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/harmonic_layers_cpu.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers come after foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

void stack_row(const float* frame, const StackOptions& options, float* spectrum, float* stack) {
  std::array<float, 3 * kSpectrumChannels> padded{};
  float* compressed = &padded[kSpectrumChannels];
  std::copy_n(frame, kBins, compressed);
  const Floats compression = hn::Set(kFloat, options.compression);
  const Floats scale = hn::Set(kFloat, 1 / std::log1p(options.compression));
  for (std::size_t bin = 0; bin < kBins; bin += kLanes) {
    const Floats logarithm = hn::Log1p(kFloat, hn::Mul(compression, hn::LoadU(kFloat, compressed + bin)));
    hn::StoreU(hn::Mul(logarithm, scale), kFloat, compressed + bin);
  }
  std::copy_n(compressed, kSpectrumChannels, spectrum);
  for (int bin = 0; bin < options.bins; ++bin, stack += kStackChannels) {
    NEUME_UNROLL
    for (int channel = 0; channel < kStackChannels - 1; ++channel) {
      stack[channel] = compressed[bin + options.shifts[channel]];
    }
    stack[kStackChannels - 1] = static_cast<float>(bin) / static_cast<float>(options.bins);
  }
}

void find_row_pitch(const float* features, std::span<const float> readout, std::span<float> salience, float* pitch) {
  const std::size_t bins = salience.size();
  for (std::size_t bin = 0; bin < bins; ++bin, features += readout.size()) {
    Floats sum = hn::Zero(kFloat);
    for (std::size_t i = 0; i < readout.size(); i += kLanes) {
      sum = hn::MulAdd(hn::LoadU(kFloat, features + i), hn::LoadU(kFloat, &readout[i]), sum);
    }
    salience[bin] = hn::ReduceSum(kFloat, sum);
  }
  const std::size_t best = std::ranges::max_element(salience) - salience.begin();

  const Floats largest = hn::Set(kFloat, salience[best]);
  const Floats least = hn::Set(kFloat, -50);  // Keeps subnormal numbers, which are slow, out of the pooling.
  Floats total = hn::Zero(kFloat);
  for (std::size_t bin = 0; bin < bins; bin += kLanes) {
    const Floats weight =
        hn::Exp(kFloat, hn::Clamp(hn::Sub(load_up_to(&salience[bin], bins - bin), largest), least, hn::Zero(kFloat)));
    total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(kFloat, std::min(kLanes, bins - bin)), weight));
    store_up_to(weight, &salience[bin], bins - bin);
  }
  total = hn::SumOfLanes(kFloat, total);
  for (std::size_t bin = 0; bin < bins; bin += kLanes) {
    store_up_to(hn::Div(load_up_to(&salience[bin], bins - bin), total), &salience[bin], bins - bin);
  }

  float moment = 0;
  float mass = 0;
  const std::size_t end = std::min(best + kPitchRadiusBins + 1, bins);
  for (std::size_t bin = best - std::min<std::size_t>(best, kPitchRadiusBins); bin < end; ++bin) {
    moment += salience[bin] * static_cast<float>(bin);
    mass += salience[bin];
  }
  pitch[0] = moment / mass;
  pitch[1] = mass;
}

/// pooled = the sum of weights[bin] * values[bin], from `values` [bins, channels].
void pool(std::span<const float> weights, const float* values, std::size_t channels, float* pooled) {
  constexpr std::size_t kChains = 4;
  for (std::size_t i = 0; i < channels; i += kLanes) {
    const auto add = [&](std::size_t bin, Floats sum) HWY_ATTR {
      return hn::MulAdd(hn::Set(kFloat, weights[bin]), hn::LoadU(kFloat, values + bin * channels + i), sum);
    };
    Floats sums[kChains] = {hn::Zero(kFloat), hn::Zero(kFloat), hn::Zero(kFloat), hn::Zero(kFloat)};
    std::size_t bin = 0;
    for (; bin + kChains <= weights.size(); bin += kChains) {
      NEUME_UNROLL
      for (std::size_t chain = 0; chain < kChains; ++chain) sums[chain] = add(bin + chain, sums[chain]);
    }
    for (; bin < weights.size(); ++bin) sums[0] = add(bin, sums[0]);
    hn::StoreU(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), kFloat, pooled + i);
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {
namespace {

HWY_EXPORT(stack_row);
HWY_EXPORT(find_row_pitch);
HWY_EXPORT(pool);

template <typename Body>
void for_each_row(const Device& device, std::size_t rows, const Body& body) {
  for_each_block(device.pool(), rows, 64, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t row = first; row < first + count; ++row) body(row);
  });
}

}  // namespace

void stack_harmonics(std::span<const float> frames, const StackOptions& options, std::span<float> spectrum,
                     std::span<float> stack, const Device& device) {
  for_each_row(device, frames.size() / kBins, [&](std::size_t row) {
    HWY_DYNAMIC_DISPATCH(stack_row)
    (&frames[row * kBins], options, &spectrum[row * kSpectrumChannels], &stack[row * options.bins * kStackChannels]);
  });
}

void find_pitch(std::span<const float> features, std::span<const float> readout, int bins, std::span<float> salience,
                std::span<float> pitch, const Device& device) {
  for_each_row(device, pitch.size() / 2, [&](std::size_t row) {
    HWY_DYNAMIC_DISPATCH(find_row_pitch)
    (&features[row * bins * readout.size()], readout, salience.subspan(row * bins, bins), &pitch[2 * row]);
  });
}

void follow_pitch(std::span<const float> features, std::span<const float> stack, std::span<const float> salience,
                  std::span<const float> pitch, const FollowOptions& options, std::span<float> followed,
                  const Device& device) {
  const std::size_t rows = pitch.size() / 2;
  const std::size_t bins = options.bins;
  for_each_row(device, rows, [&](std::size_t row) {
    float* next = &followed[row * options.outputs()];
    std::fill_n(next, options.outputs(), 0.0F);
    for (const int offset : options.pool_offsets) {
      if (const std::size_t other = row + offset; other < rows) {  // A row before the first wraps round.
        const auto weights = salience.subspan(other * bins, bins);
        HWY_DYNAMIC_DISPATCH(pool)(weights, &features[row * bins * options.channels], options.channels, next);
        HWY_DYNAMIC_DISPATCH(pool)
        (weights, &stack[row * bins * kStackChannels], kStackChannels, next + options.channels);
      }
      next += options.channels + kStackChannels;
    }
    *next++ = pitch[2 * row] / static_cast<float>(bins);
    *next++ = pitch[2 * row + 1];
    for (const int offset : options.motion_offsets) {
      const std::size_t other = row + offset;
      const float motion = (other < rows ? pitch[2 * other] : 0) - pitch[2 * row];
      *next++ = motion / (1 + std::abs(motion));
      *next++ = std::abs(motion) / (4 + std::abs(motion));
    }
  });
}

void join_outputs(std::span<const float> logits, std::span<const float> pitch, std::span<float> outputs) {
  for (std::size_t row = 0; row < pitch.size() / 2; ++row) {
    const float* logit = &logits[row * kChannelMultiple];
    std::ranges::copy(std::array{logit[0], logit[1], pitch[2 * row], pitch[2 * row + 1], logit[2]},
                      &outputs[kJoinedOutputs * row]);
  }
}

}  // namespace neume::cpu
#endif
