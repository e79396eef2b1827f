#include "kernels/harmonic_layers.h"

#include <numeric>

#include "base/grid.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using HarmonicLayersTest = BackendTest;
NEUME_TEST_ON(backends(), HarmonicLayersTest);

TEST_P(HarmonicLayersTest, StackHarmonics) {
  for (const auto& [rows, bins] : {std::pair(131, 104), std::pair(1, 7)}) {
    const StackOptions options{bins, {-38, -24, -14, 0, 14, 24, 32, 38, 48, 56, 62, 67, 72, 80, 86}, 200};
    auto frames = uniform(rows * kBins, 0, 1);
    for (float& value : frames) value = value < 0.1F ? 0 : std::pow(value, 8.0F);
    const auto compressed = [&](int row, int bin) {
      return bin < 0 || bin >= kBins ? 0 : std::log1p(200 * frames[row * kBins + bin]) / std::log1p(200.0F);
    };
    std::vector<float> expected_spectrum;
    std::vector<float> expected_stack;
    for (int row = 0; row < rows; ++row) {
      for (int bin = 0; bin < kSpectrumChannels; ++bin) expected_spectrum.push_back(compressed(row, bin));
      for (int bin = 0; bin < bins; ++bin) {
        for (const int shift : options.shifts) expected_stack.push_back(compressed(row, bin + shift));
        expected_stack.push_back(static_cast<float>(bin) / static_cast<float>(bins));
      }
    }
    const Output spectrum = output(expected_spectrum.size());
    const Output stack = output(expected_stack.size());
    stack_harmonics(upload(frames), options, spectrum.span(), stack.span(), device());
    EXPECT_TRUE(close_to(spectrum.read(), expected_spectrum, 2e-6));
    EXPECT_TRUE(close_to(stack.read(), expected_stack, 2e-6));
  }
}

TEST_P(HarmonicLayersTest, FindPitch) {
  constexpr int kRows = 67;
  for (const auto& [bins, channels] : {std::pair(104, 16), std::pair(104, 32), std::pair(3, 48)}) {
    const auto readout = uniform(channels);
    auto features = uniform(kRows * bins * channels);
    // Row 0 is a tie. Rows 1 and 2 peak at either end, and far beyond the range of exp.
    std::fill_n(features.begin(), bins * channels, 0.0F);
    for (int c = 0; c < channels; ++c) {
      features[bins * channels + c] = features[(3 * bins - 1) * channels + c] = 100 * readout[c];
    }
    std::vector<float> expected_salience;
    std::vector<float> expected_pitch;
    for (int row = 0; row < kRows; ++row) {
      std::vector<double> scores(bins);
      for (int i = 0; i < bins * channels; ++i)
        scores[i / channels] += features[row * bins * channels + i] * readout[i % channels];
      const int best = static_cast<int>(std::ranges::max_element(scores) - scores.begin());
      const double largest = scores[best];
      for (double& score : scores) score = std::exp(score - largest);
      const double total = std::reduce(scores.begin(), scores.end());
      double moment = 0;
      double mass = 0;
      for (int bin = 0; bin < bins; ++bin) {
        expected_salience.push_back(static_cast<float>(scores[bin] / total));
        if (std::abs(bin - best) > kPitchRadiusBins) continue;
        moment += bin * scores[bin];
        mass += scores[bin];
      }
      expected_pitch.insert(expected_pitch.end(),
                            {static_cast<float>(moment / mass), static_cast<float>(mass / total)});
    }
    const Output salience = output(expected_salience.size());
    const Output pitch = output(expected_pitch.size());
    find_pitch(upload(features), upload(readout), bins, salience.span(), pitch.span(), device());
    EXPECT_TRUE(close_to(salience.read(), expected_salience, 1e-5));
    EXPECT_TRUE(close_to(pitch.read(), expected_pitch, 5e-6));
  }
}

TEST_P(HarmonicLayersTest, FollowPitch) {
  for (const auto& [rows, options] :
       {std::pair(71, FollowOptions{104, 16, {-6, -3, 0, 3, 6}, {-8, -4, -2, -1, 1, 2, 4}}),
        std::pair(4, FollowOptions{13, 32, {-6, -3, 0}, {-8, -1}})}) {
    const int bins = options.bins;
    const auto features = uniform(rows * bins * options.channels);
    const auto stack = uniform(rows * bins * kStackChannels);
    const auto salience = uniform(rows * bins, 0, 0.1F);
    const auto pitch = uniform(rows * 2, 0, 5);
    const auto inside = [&](int row) { return row >= 0 && row < rows; };
    std::vector<float> expected;
    for (int row = 0; row < rows; ++row) {
      const auto pool = [&](std::span<const float> values, int channels, int other) {
        for (int c = 0; c < channels; ++c) {
          double sum = 0;
          for (int bin = 0; inside(other) && bin < bins; ++bin)
            sum += salience[other * bins + bin] * values[(row * bins + bin) * channels + c];
          expected.push_back(static_cast<float>(sum));
        }
      };
      for (const int offset : options.pool_offsets) {
        pool(features, options.channels, row + offset);
        pool(stack, kStackChannels, row + offset);
      }
      expected.insert(expected.end(), {pitch[2 * row] / static_cast<float>(bins), pitch[2 * row + 1]});
      for (const int offset : options.motion_offsets) {
        const float d = (inside(row + offset) ? pitch[2 * (row + offset)] : 0) - pitch[2 * row];
        expected.insert(expected.end(), {d / (1 + std::abs(d)), std::abs(d) / (4 + std::abs(d))});
      }
      expected.resize((row + 1) * options.outputs());
    }
    const Output followed = output(expected.size());
    follow_pitch(upload(features), upload(stack), upload(salience), upload(pitch), options, followed.span(), device());
    EXPECT_TRUE(close_to(followed.read(), expected, 2e-6));
  }
}

TEST_P(HarmonicLayersTest, JoinOutputs) {
  constexpr int kRows = 301;
  const auto logits = uniform(kRows * kChannelMultiple);
  const auto pitch = uniform(kRows * 2);
  std::vector<float> expected;
  for (int row = 0; row < kRows; ++row) {
    expected.insert(expected.end(), {logits[row * kChannelMultiple], logits[row * kChannelMultiple + 1], pitch[2 * row],
                                     pitch[2 * row + 1], logits[row * kChannelMultiple + 2]});
  }
  const Output outputs = output(expected.size());
  join_outputs(upload(logits), upload(pitch), outputs.span(), device());
  EXPECT_EQ(outputs.read(), expected);
}

TEST(HarmonicShapes, AreChecked) {
  const Device device = Device::cpu(1);
  std::vector<float> values(kBins);
  const auto sixteen = std::span(values).first(16);
  const StackOptions options{104, std::vector<int>(kStackChannels - 1), 200};
  EXPECT_THAT([&] { stack_harmonics(values, {104, {0}, 200}, {}, {}, device); }, fails_with("shifts holds 1 values"));
  EXPECT_THAT([&] { stack_harmonics(values, options, values, {}, device); }, fails_with("spectrum holds 168 values"));
  EXPECT_THAT([&] { find_pitch(values, sixteen, 104, {}, {}, device); }, fails_with("features holds 168 values"));
  EXPECT_THAT([&] { follow_pitch({}, {}, sixteen, {}, {16, 16}, {}, device); }, fails_with("features holds 0 values"));
  EXPECT_THAT([&] { join_outputs(sixteen, {}, {}, device); }, fails_with("pitch holds 0 values"));
}

}  // namespace
}  // namespace neume
