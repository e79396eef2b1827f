// The steps on one panel of channels of several windows: depthwise filters, and squeeze and excitation.
#if defined(NEUME_KERNELS_WINDOW_STEPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUME_KERNELS_WINDOW_STEPS_INL_H
#undef NEUME_KERNELS_WINDOW_STEPS_INL_H
#else
#define NEUME_KERNELS_WINDOW_STEPS_INL_H
#endif

#include "kernels/norm_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

inline constexpr std::size_t kPanelVectors = kPanel / kLanes;

/// Sums `terms` for each of `kWindows` windows. `a` and `b` have a row for each.
template <std::size_t kWindows>
HWY_INLINE void sum_terms(const std::vector<Term>& terms, Rows<const float> a, Rows<const float> b,
                          Floats (&sums)[kWindows][kPanelVectors]) {
  NEUME_UNROLL
  for (std::size_t i = 0; i < kWindows * kPanelVectors; ++i)
    sums[i / kPanelVectors][i % kPanelVectors] = hn::Zero(kFloat);
  for (const Term term : terms) {
    NEUME_UNROLL
    for (std::size_t i = 0; i < kWindows * kPanelVectors; ++i) {
      const std::size_t w = i / kPanelVectors;
      const std::size_t v = i % kPanelVectors;
      sums[w][v] = hn::MulAdd(hn::LoadU(kFloat, a[w] + term.first + v * kLanes),
                              hn::LoadU(kFloat, b[w] + term.second + v * kLanes), sums[w][v]);
    }
  }
}

/// Listing the terms leaves out the taps that fall beside the map, which on these narrow maps is most of them.
HWY_FLATTEN inline void filter_windows(Windows windows, const float* input, const Terms& terms, const float* weights,
                                       float* output) {
  const Windows results{windows.count, terms.size()};
  for_each_group(0, windows.count, [&](std::size_t first, auto count) HWY_ATTR {
    Rows<float> to{output + results.at(first), results.at(1)};
    for (const auto& of_position : terms) {
      Floats sums[decltype(count)::value][kPanelVectors];
      sum_terms(of_position, {input + windows.at(first), windows.at(1)}, {weights, 0}, sums);
      NEUME_UNROLL
      for (std::size_t w = 0; w < count.value; ++w) {
        NEUME_UNROLL
        for (std::size_t v = 0; v < kPanelVectors; ++v) hn::StoreU(sums[w][v], kFloat, to[w] + v * kLanes);
      }
      to.data += kPanel;
    }
  });
}

HWY_FLATTEN inline void correlate_windows(Windows windows, const float* a, const Terms& terms, std::size_t b_positions,
                                          const float* b, float* totals) {
  const Windows others{windows.count, b_positions};
  for_each_group(0, windows.count, [&](std::size_t first, auto count) HWY_ATTR {
    for (std::size_t tap = 0; tap < terms.size(); ++tap) {
      if (terms[tap].empty()) continue;
      Floats sums[decltype(count)::value][kPanelVectors];
      sum_terms(terms[tap], {a + windows.at(first), windows.at(1)}, {b + others.at(first), others.at(1)}, sums);
      NEUME_UNROLL
      for (std::size_t v = 0; v < kPanelVectors; ++v) {
        float* to = totals + tap * kPanel + v * kLanes;
        NEUME_UNROLL
        for (std::size_t w = 1; w < count.value; ++w) sums[0][v] = hn::Add(sums[0][v], sums[w][v]);
        hn::StoreU(hn::Add(hn::LoadU(kFloat, to), sums[0][v]), kFloat, to);
      }
    }
  });
}

inline void sum_windows(Windows windows, const float* a, const float* b, Rows<float> sums) {
  for (std::size_t window = 0; window < windows.count; ++window) {
    for (std::size_t lane = 0; lane < kPanel; lane += kLanes) {
      Floats sum = hn::Zero(kFloat);
      for (std::size_t i = windows.at(window) + lane; i < windows.at(window + 1); i += kPanel) {
        const Floats value = hn::LoadU(kFloat, a + i);
        sum = b == nullptr ? hn::Add(sum, value) : hn::MulAdd(value, hn::LoadU(kFloat, b + i), sum);
      }
      hn::StoreU(sum, kFloat, sums[window] + lane);
    }
  }
}

inline void scale_windows(Windows windows, const float* input, Rows<const float> gate, Rows<const float> offset,
                          Rows<float> output) {
  for (std::size_t window = 0, row = 0; window < windows.count; ++window) {
    Floats gates[kPanelVectors];
    Floats offsets[kPanelVectors];
    NEUME_UNROLL
    for (std::size_t v = 0; v < kPanelVectors; ++v) {
      gates[v] = gate.data == nullptr ? hn::Set(kFloat, 1) : hn::LoadU(kFloat, gate[window] + v * kLanes);
      offsets[v] = offset.data == nullptr ? hn::Zero(kFloat) : hn::LoadU(kFloat, offset[window] + v * kLanes);
    }
    for (const std::size_t end = row + windows.positions; row < end; ++row) {
      NEUME_UNROLL
      for (std::size_t v = 0; v < kPanelVectors; ++v) {
        const Floats value = hn::LoadU(kFloat, input + row * kPanel + v * kLanes);
        hn::StoreU(hn::MulAdd(value, gates[v], offsets[v]), kFloat, output[row] + v * kLanes);
      }
    }
  }
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
