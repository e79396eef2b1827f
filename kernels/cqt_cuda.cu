#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/cqt_backend.h"
#include "kernels/cqt_cuda.h"
#include "kernels/cqt_filters.h"
#include "kernels/warp_cuda.h"

namespace neume::cuda {
namespace {

constexpr int kLevels = CqtFilters::kLevels, kPairs = CqtFilters::kHalfBandPairs;
constexpr int kBankRadius = CqtFilters::kBankRadius, kBankTaps = CqtFilters::kBankTaps;

/// The samples kept on each side of a level. However often it is halved, a tape rings on for fewer than these.
constexpr int kMargin = round_up(CqtFilters::kHalfBandRadius, 4);

/// Samples `-margin` to `size + margin - 1` of a signal that is zero elsewhere.
struct Signal {
  float* zeroth;
  std::int64_t size;
  int margin;

  __device__ bool holds(std::int64_t first, int count) const {
    return first >= -margin && first + count <= size + margin;
  }
  __device__ float operator[](std::int64_t index) const { return holds(index, 1) ? __ldg(zeroth + index) : 0; }
};

struct HalfBand {
  float taps[kPairs];
};

/// A thread computes two neighbouring samples of `to`, so that a warp's 16-byte reads are contiguous.
__global__ void halve(Signal from, HalfBand filter, Signal to) {
  constexpr int kSpan = 2 * kMargin;
  static_assert(kMargin + 2 + CqtFilters::kHalfBandRadius < kSpan);
  const std::int64_t first = 2 * static_cast<std::int64_t>(grid_thread()) - kMargin, start = 2 * first - kMargin;
  if (first >= to.size + kMargin) return;
  float near[kSpan];
  if (from.holds(start, kSpan) && reinterpret_cast<std::uintptr_t>(from.zeroth) % sizeof(float4) == 0) {
#pragma unroll
    for (int i = 0; i < kSpan; i += 4) {
      const float4 four = __ldg(reinterpret_cast<const float4*>(from.zeroth + start + i));
      near[i] = four.x, near[i + 1] = four.y, near[i + 2] = four.z, near[i + 3] = four.w;
    }
  } else {
#pragma unroll
    for (int i = 0; i < kSpan; ++i) near[i] = from[start + i];
  }
  const auto filtered = [&](int centre) {
    float sum = CqtFilters::kHalfBandCentre * near[centre];
#pragma unroll
    for (int j = 0; j < kPairs; ++j)
      sum = fmaf(filter.taps[j], near[centre - 2 * j - 1] + near[centre + 2 * j + 1], sum);
    return sum;
  };
  *reinterpret_cast<float2*>(to.zeroth + first) = {filtered(kMargin), filtered(kMargin + 2)};
}

constexpr int kBankWarps = 4, kWarpBins = kBinsPerOctave / kBankWarps;
constexpr int kLaneRows = 2, kBlockRows = kLaneRows * kWarp;

struct BankArguments {
  Signal levels[kLevels];
  int hops[kLevels], first_bins[kLevels];
  const float4* bank;  ///< [kBankTaps, kBinsPerOctave / 2]: two bins' real and imaginary parts
  int radii[kBankWarps];
  const float* gains;
  std::size_t rows;
  bool complex;
  float* frames;
};

/// A block computes one octave of `kBlockRows` frames. Shared memory holds each frame's samples, and afterwards its
/// bins. A warp takes `kWarpBins` bins, over only the taps that they have, and a lane takes `kLaneRows` frames.
__global__ void __launch_bounds__(kBankWarps* kWarp) apply_bank(const __grid_constant__ BankArguments a) {
  float* shared = shared_memory<float>();  // [kBlockRows, kBankTaps]; the odd stride avoids bank conflicts.
  const int level = blockIdx.x % kLevels, hop = a.hops[level];
  const std::int64_t first_row = static_cast<std::int64_t>(blockIdx.x / kLevels) * kBlockRows;
  const Signal signal = a.levels[level];
#pragma unroll 4
  for (int row = warp_index(); row < kBlockRows; row += kBankWarps) {
#pragma unroll
    for (int i = 0; i < groups_of(kBankTaps, kWarp); ++i) {
      const int tap = i * kWarp + lane_index();
      if (tap < kBankTaps) shared[row * kBankTaps + tap] = signal[(first_row + row) * hop + tap - kBankRadius];
    }
  }
  __syncthreads();

  float4 sums[kLaneRows][kWarpBins / 2] = {};
  const int radius = a.radii[warp_index()];
  const float4* bank = a.bank + warp_index() * (kWarpBins / 2);
#pragma unroll 4
  for (int tap = kBankRadius - radius; tap <= kBankRadius + radius; ++tap) {
#pragma unroll
    for (int i = 0; i < kWarpBins / 2; ++i) {
      const float4 weights = __ldg(bank + tap * (kBinsPerOctave / 2) + i);
#pragma unroll
      for (int r = 0; r < kLaneRows; ++r) {
        const float sample = shared[(r * kWarp + lane_index()) * kBankTaps + tap];
        float4& sum = sums[r][i];
        sum = {fmaf(sample, weights.x, sum.x), fmaf(sample, weights.y, sum.y), fmaf(sample, weights.z, sum.z),
               fmaf(sample, weights.w, sum.w)};
      }
    }
  }
  __syncthreads();

#pragma unroll
  for (int r = 0; r < kLaneRows; ++r) {
#pragma unroll
    for (int i = 0; i < kWarpBins / 2; ++i) {
      float* parts = shared + (r * kWarp + lane_index()) * kBankTaps + 2 * warp_index() * kWarpBins + 4 * i;
      parts[0] = sums[r][i].x, parts[1] = sums[r][i].y, parts[2] = sums[r][i].z, parts[3] = sums[r][i].w;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kBlockRows * kBinsPerOctave; i += blockDim.x) {
    const std::size_t row = first_row + i / kBinsPerOctave;
    if (row >= a.rows) break;
    const float* parts = shared + i / kBinsPerOctave * kBankTaps + i % kBinsPerOctave * 2;
    const std::size_t index = row * kBins + a.first_bins[level] + i % kBinsPerOctave;
    const float real = parts[0] * a.gains[row], imaginary = parts[1] * a.gains[row];
    if (a.complex) {
      a.frames[2 * index] = real;
      a.frames[2 * index + 1] = imaginary;
    } else {
      a.frames[index] = sqrtf(real * real + imaginary * imaginary);
    }
  }
}

std::vector<float4> pack_bank() {
  std::vector<float4> fours;
  for (const auto& bins : cqt_filters().bank) {
    for (int b = 0; b < kBinsPerOctave; b += 2) {
      fours.push_back({bins[b].real, bins[b].imaginary, bins[b + 1].real, bins[b + 1].imaginary});
    }
  }
  return fours;
}

class GpuCqt : public Cqt::Backend {
 public:
  GpuCqt(const Device& device, std::size_t max_rows, Cqt::Output output)
      : device_(device),
        output_(output),
        bank_(device, pack_bank()),
        levels_(device, max_rows * kHopSamples + kLevels * 2 * kMargin) {}

  void run(std::span<const float> samples, std::span<const float> gains, std::span<float> frames) override {
    const CqtFilters& filters = cqt_filters();
    HalfBand half_band{};
    std::copy(filters.half_band.begin(), filters.half_band.end(), half_band.taps);
    BankArguments bank{.bank = bank_.data(),
                       .gains = gains.data(),
                       .rows = gains.size(),
                       .complex = output_ == Cqt::Output::kComplex,
                       .frames = frames.data()};
    for (int warp = 0; warp < kBankWarps; ++warp) bank.radii[warp] = filters.radius[warp * kWarpBins];

    Signal from{const_cast<float*>(samples.data()), static_cast<std::int64_t>(samples.size()), 0};
    float* unused = levels_.data();
    for (int level = 0; level < kLevels; ++level) {
      const Signal to{unused + kMargin, from.size / 2, kMargin};
      launch(device_, halve, thread_each(to.size / 2 + kMargin), from, half_band, to);
      bank.levels[level] = from = to;
      bank.hops[level] = CqtFilters::hop(level);
      bank.first_bins[level] = CqtFilters::first_bin(level);
      unused += to.size + 2 * kMargin;
    }
    launch(device_, apply_bank,
           {groups_of(gains.size(), kBlockRows) * kLevels, kBankWarps * kWarp, kBlockRows * kBankTaps * sizeof(float)},
           bank);
  }

 private:
  Device device_;
  Cqt::Output output_;
  Buffer<float4> bank_;
  Buffer<float> levels_;
};

}  // namespace

std::unique_ptr<Cqt::Backend> make_cqt(const Device& device, std::size_t max_rows, Cqt::Output output) {
  return std::make_unique<GpuCqt>(device, max_rows, output);
}

}  // namespace neume::cuda
