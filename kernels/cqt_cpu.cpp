#include "kernels/cqt_cpu.h"

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/blocks.h"
#include "kernels/cqt_backend.h"
#include "kernels/cqt_filters.h"
#include "kernels/matrix_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cqt_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {
namespace {

using Index = std::ptrdiff_t;

/// A thread takes this many rows down all levels in its cache, and recomputes the levels around them.
constexpr std::size_t kBlockRows = 120;
constexpr std::size_t kBankOutputs = 2 * kBinsPerOctave;
/// The outputs of one pass of the half-band filter.
constexpr Index kStretch = 512;
constexpr Index kPairs = CqtFilters::kHalfBandPairs;

/// Part of a level, or the tape. Samples outside it read as zeros.
struct Signal {
  const float* data;
  Index first, count;
};

/// Splits the samples from `first` on into even and odd ones.
template <Index kCount>
void split(const Signal& signal, Index first, float (&even)[kCount], float (&odd)[kCount]) {
  const Index offset = first - signal.first;
  float padded[2 * kCount];
  const float* samples = padded;
  if (offset >= 0 && offset + 2 * kCount <= signal.count) {
    samples = signal.data + offset;
  } else {
    std::ranges::fill(padded, 0.0F);
    const Index begin = std::max<Index>(offset, 0);
    const Index end = std::min(offset + 2 * kCount, signal.count);
    if (begin < end) std::copy(signal.data + begin, signal.data + end, padded + (begin - offset));
  }
  for (Index i = 0; i < kCount; i += kLanes) {
    Floats evens;
    Floats odds;
    hn::LoadInterleaved2(kFloat, samples + 2 * i, evens, odds);
    hn::Store(evens, kFloat, even + i);
    hn::Store(odds, kFloat, odd + i);
  }
}

/// Writes `kStretch` samples of the next level, from its sample `first` on.
void halve(const Signal& signal, const CqtFilters& filters, Index first, float* output) {
  constexpr Index kMargin = 16;
  constexpr Index kVectors = 4;
  static_assert(kMargin >= kPairs);
  HWY_ALIGN float even[kStretch + 2 * kMargin];
  HWY_ALIGN float odd[kStretch + 2 * kMargin];
  split(signal, 2 * (first - kMargin), even, odd);
  for (Index i = 0; i < kStretch; i += kVectors * kLanes) {
    Floats sums[kVectors];
    NEUME_UNROLL
    for (Index v = 0; v < kVectors; ++v) {
      sums[v] =
          hn::Mul(hn::Set(kFloat, CqtFilters::kHalfBandCentre), hn::Load(kFloat, even + kMargin + i + v * kLanes));
    }
    for (Index pair = 0; pair < kPairs; ++pair) {
      NEUME_UNROLL
      for (Index v = 0; v < kVectors; ++v) {
        const float* centre = odd + kMargin + i + v * kLanes;
        const Floats both = hn::Add(hn::LoadU(kFloat, centre - pair - 1), hn::LoadU(kFloat, centre + pair));
        sums[v] = hn::MulAdd(hn::Set(kFloat, filters.half_band[pair]), both, sums[v]);
      }
    }
    NEUME_UNROLL
    for (Index v = 0; v < kVectors; ++v) hn::StoreU(sums[v], kFloat, output + i + v * kLanes);
  }
}

void write_complex(const float* pairs, float gain, float* output) {
  for (std::size_t i = 0; i < kBankOutputs; i += kLanes) {
    hn::StoreU(hn::Mul(hn::LoadU(kFloat, pairs + i), hn::Set(kFloat, gain)), kFloat, output + i);
  }
}

/// The gain comes first, so that the squares of a very loud or quiet recording stay in range.
void write_magnitudes(const float* pairs, float gain, float* output) {
  constexpr hn::CappedTag<float, 8> kTag;
  for (std::size_t bin = 0; bin < kBinsPerOctave; bin += hn::Lanes(kTag)) {
    hn::Vec<decltype(kTag)> real;
    hn::Vec<decltype(kTag)> imaginary;
    hn::LoadInterleaved2(kTag, pairs + 2 * bin, real, imaginary);
    real = hn::Mul(real, hn::Set(kTag, gain));
    imaginary = hn::Mul(imaginary, hn::Set(kTag, gain));
    hn::StoreU(hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imaginary, imaginary))), kTag, output + bin);
  }
}

/// The bank as a matrix from a level's samples to the real and imaginary part of each bin.
std::unique_ptr<Matrix> make_bank(const CqtFilters& filters) {
  std::vector<float> weights;
  for (int bin = 0; bin < kBinsPerOctave; ++bin) {
    for (const auto& taps : filters.bank) weights.push_back(taps[bin].real);
    for (const auto& taps : filters.bank) weights.push_back(taps[bin].imaginary);
  }
  return cpu::make_matrix(weights, std::array<float, kBankOutputs>{});
}

constexpr Index level_samples(int level, std::size_t rows) {
  return static_cast<Index>(rows - 1) * CqtFilters::hop(level) + 2 * CqtFilters::reach(level) + 1;
}

class CpuCqt final : public Cqt::Backend {
 public:
  CpuCqt(const Device& device, Cqt::Output output)
      : device_(device),
        complex_(output == Cqt::Output::kComplex),
        workspaces_(device, kWorkspaceSize * device.pool().size()) {}

  void run(std::span<const float> samples, std::span<const float> gains, std::span<float> frames) override {
    const Signal tape{samples.data(), 0, static_cast<Index>(samples.size())};
    const Rows<float> rows{frames.data(), frames.size() / gains.size()};
    for_each_block(device_.pool(), gains.size(), kBlockRows, [&](std::size_t first, std::size_t count, int worker) {
      run_block(tape, first, gains.subspan(first, count), {rows[first], rows.stride},
                workspaces_.data() + worker * kWorkspaceSize);
    });
  }

 private:
  /// Even levels take turns in one part of a workspace, and odd levels in another.
  static constexpr std::size_t kEvenSize = round_up(level_samples(0, kBlockRows), kStretch);
  static constexpr std::size_t kOddSize = round_up(level_samples(1, kBlockRows), kStretch);
  static constexpr std::size_t kWorkspaceSize = kEvenSize + kOddSize + kBlockRows * kBankOutputs;

  void run_block(Signal signal, std::size_t first_row, std::span<const float> gains, Rows<float> frames,
                 float* workspace) const {
    const Rows<float> pairs{workspace + kEvenSize + kOddSize, kBankOutputs};
    for (int level = 0; level < CqtFilters::kLevels; ++level) {
      const std::size_t hop = CqtFilters::hop(level);
      const Index first = static_cast<Index>(first_row * hop) - CqtFilters::reach(level);
      const Index count = level_samples(level, gains.size());
      float* samples = workspace + (level % 2) * kEvenSize;
      for (Index i = 0; i < count; i += kStretch) halve(signal, filters_, first + i, samples + i);
      signal = {samples, first, count};

      apply_bank({samples + CqtFilters::reach(level), hop}, gains.size(), pairs);
      const std::size_t first_bin = CqtFilters::first_bin(level);
      for (std::size_t row = 0; row < gains.size(); ++row) {
        if (complex_) {
          write_complex(pairs[row], gains[row], frames[row] + 2 * first_bin);
        } else {
          write_magnitudes(pairs[row], gains[row], frames[row] + first_bin);
        }
      }
    }
  }

  /// Each panel of bins reads only as far from the centres as its longest filter.
  void apply_bank(Rows<const float> centres, std::size_t rows, Rows<float> pairs) const {
    const std::size_t width = bank_->panel_width();
    for (std::size_t first = 0; first < kBankOutputs; first += width) {
      const std::size_t radius = filters_.radius[first / 2];
      const InputRun taps{-static_cast<Index>(radius), CqtFilters::kBankRadius - radius, 2 * radius + 1};
      bank_->multiply_panel(
          {.rows = rows, .input = centres, .output = {pairs.data + first, pairs.stride}, .runs = std::span(&taps, 1)},
          first / width);
    }
  }

  Device device_;
  bool complex_;
  const CqtFilters& filters_ = cqt_filters();
  std::unique_ptr<Matrix> bank_ = make_bank(filters_);
  Buffer<float> workspaces_;
};

}  // namespace

std::unique_ptr<Cqt::Backend> make_cqt(const Device& device, Cqt::Output output) {
  return std::make_unique<CpuCqt>(device, output);
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(make_cqt);

std::unique_ptr<Cqt::Backend> make_cqt(const Device& device, Cqt::Output output) {
  return HWY_DYNAMIC_DISPATCH(make_cqt)(device, output);
}

}  // namespace neume::cpu
#endif
