#include "kernels/cqt.h"

#include <complex>
#include <numbers>

#include "kernels/cqt_filters.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using std::numbers::pi;

/// The sums of cqt_filters.h, as [rows, kBins, 2].
std::vector<float> reference_cqt(std::span<const float> samples, std::span<const float> gains) {
  const CqtFilters& filters = cqt_filters();
  constexpr int kPaddingRows = 2 * Cqt::kReachFrames;
  std::vector<double> signal(samples.size() + 2 * kPaddingRows * kHopSamples);
  std::ranges::copy(samples, signal.begin() + kPaddingRows * kHopSamples);
  const auto at = [&](std::ptrdiff_t i) { return i >= 0 && i < std::ssize(signal) ? signal[i] : 0; };
  std::vector<float> frames(gains.size() * kBins * 2);
  for (int level = 0; level < CqtFilters::kLevels; ++level) {
    std::vector<double> halved(signal.size() / 2);
    for (std::ptrdiff_t m = 0; m < std::ssize(halved); ++m) {
      halved[m] = CqtFilters::kHalfBandCentre * at(2 * m);
      for (int j = 0; j < CqtFilters::kHalfBandPairs; ++j) {
        halved[m] += filters.half_band[j] * (at(2 * m - 2 * j - 1) + at(2 * m + 2 * j + 1));
      }
    }
    signal = halved;
    for (std::ptrdiff_t row = 0; row < std::ssize(gains); ++row) {
      for (int bin = 0; bin < kBinsPerOctave; ++bin) {
        std::complex<double> sum;
        for (int tap = 0; tap < CqtFilters::kBankTaps; ++tap) {
          const auto [real, imaginary] = filters.bank[tap][bin];
          sum += std::complex<double>(real, imaginary) *
                 at((kPaddingRows + row) * CqtFilters::hop(level) + tap - CqtFilters::kBankRadius);
        }
        float* value = &frames[2 * (row * kBins + CqtFilters::first_bin(level) + bin)];
        value[0] = static_cast<float>(gains[row] * sum.real());
        value[1] = static_cast<float>(gains[row] * sum.imag());
      }
    }
  }
  return frames;
}

std::vector<float> magnitudes(std::span<const float> pairs) {
  std::vector<float> values;
  for (std::size_t i = 0; i < pairs.size(); i += 2) values.push_back(std::hypot(pairs[i], pairs[i + 1]));
  return values;
}

class CqtTest : public BackendTest {
 protected:
  std::vector<float> transform(std::span<const float> samples, std::span<const float> gains,
                               Cqt::Output kind = Cqt::Output::kMagnitude) {
    const Output frames = output(gains.size() * kBins * (kind == Cqt::Output::kComplex ? 2 : 1));
    Cqt cqt(device(), gains.size() + 3, kind);
    cqt(upload(samples), upload(gains), frames.span());
    return frames.read();
  }

  std::vector<float> transform(std::span<const float> samples) {
    return transform(samples, std::vector<float>(samples.size() / kHopSamples, 1));
  }
};
NEUME_TEST_ON(backends(), CqtTest);

TEST_P(CqtTest, MatchesThePlainSums) {
  for (const std::size_t rows : {1, 7, 247}) {
    SCOPED_TRACE(rows);
    const auto samples = uniform(rows * kHopSamples);
    const auto gains = uniform(rows, 0.5F, 2);
    const auto expected = reference_cqt(samples, gains);
    EXPECT_TRUE(close_to(transform(samples, gains, Cqt::Output::kComplex), expected, 1e-5));
    EXPECT_TRUE(close_to(transform(samples, gains), magnitudes(expected), 1e-5));
  }
}

TEST_P(CqtTest, MatchesTheBestCpuPath) {
  const std::vector<float> gains(700, 1);
  const auto samples = uniform(gains.size() * kHopSamples);
  const auto actual = transform(samples);
  force_instruction_set(instruction_sets().front());
  std::vector<float> expected(actual.size());
  Cqt(Device::cpu(1), gains.size())(samples, gains, expected);
  EXPECT_LE(relative_l2_error(actual, expected), 1e-5);
}

// On librosa's scale, a cosine of amplitude 1 gives half the root of its bin's length in samples.
TEST_P(CqtTest, GivesACosineItsSizeAndPhaseInEveryOctave) {
  constexpr std::size_t kRows = 2 * Cqt::kReachFrames + 1;
  constexpr double kQuality = 34.634;
  for (const int bin : {0, 23, 24, 61, 83, 100, 131, 144, 167}) {
    const double cycles_per_sample = 65.4063913 * std::exp2(bin / 24.0) / kSampleRateHz;
    std::vector<float> samples(kRows * kHopSamples);
    for (int i = 0; i < std::ssize(samples); ++i) {
      samples[i] = static_cast<float>(std::cos(2 * pi * cycles_per_sample * (i - Cqt::kReachFrames * kHopSamples) + 1));
    }
    const auto frames = transform(samples, std::vector<float>(kRows, 1), Cqt::Output::kComplex);
    const float* value = &frames[2 * (Cqt::kReachFrames * kBins + bin)];
    const auto expected = std::polar(std::sqrt(kQuality / cycles_per_sample) / 2, 1.0);
    EXPECT_LE(std::abs(std::complex<double>(value[0], value[1]) / expected - 1.0), 3e-3) << "bin " << bin;
  }
}

TEST_P(CqtTest, GivesAClipTheSameFramesInAnyBatch) {
  const auto clip = uniform(37 * kHopSamples, -0.01F, 0.01F);
  const auto alone = transform(clip);
  for (const std::size_t rows_before : {5, 91}) {
    auto tape = uniform(rows_before * kHopSamples, -100, 100);
    tape.resize(tape.size() + Cqt::kReachFrames * kHopSamples);
    const std::size_t first_row = tape.size() / kHopSamples;
    tape.insert(tape.end(), clip.begin(), clip.end());
    tape.resize(tape.size() + Cqt::kReachFrames * kHopSamples);
    tape.resize(tape.size() + 20 * kHopSamples, 100);
    const auto batched = transform(tape);
    EXPECT_TRUE(close_to(std::span(batched).subspan(first_row * kBins, alone.size()), alone, 0));
  }
}

TEST_P(CqtTest, ForgetsTheTapeBefore) {
  const auto samples = uniform(9 * kHopSamples);
  const auto gains = upload(std::vector<float>(50, 1));
  const Output frames = output(gains.size() * kBins);
  Cqt cqt(device(), gains.size());
  cqt(upload(uniform(gains.size() * kHopSamples)), gains, frames.span());
  cqt(upload(samples), gains.first(9), frames.span().first(9 * kBins));
  const auto actual = frames.read();
  EXPECT_TRUE(close_to(std::span(actual).first(9 * kBins), transform(samples), 0));
}

TEST_P(CqtTest, GivesZerosForSilenceOrNoGain) {
  const std::vector<float> zeros(3 * kBins);
  EXPECT_EQ(transform(std::vector<float>(3 * kHopSamples)), zeros);
  EXPECT_EQ(transform(uniform(3 * kHopSamples), std::vector<float>(3)), zeros);
}

TEST(CqtShapes, AreChecked) {
  Cqt cqt(Device::cpu(1), 2);
  std::vector<float> values(3 * kHopSamples);
  const auto first = [&](std::size_t count) { return std::span(values).first(count); };
  EXPECT_NO_THROW(cqt({}, {}, {}));
  EXPECT_THAT([&] { cqt(values, first(3), first(3 * kBins)); }, fails_with("built for 2"));
  EXPECT_THAT([&] { cqt(first(7), first(1), first(kBins)); }, fails_with("samples holds 7 values"));
  EXPECT_THAT([&] { cqt(first(kHopSamples), first(1), first(5)); }, fails_with("frames holds 5 values"));
}

}  // namespace
}  // namespace neume
