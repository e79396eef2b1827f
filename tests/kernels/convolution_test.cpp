#include "kernels/harmonic_layers.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

std::vector<float> reference_convolution(const ConvolutionWeights& layer, std::span<const float> input) {
  const int rows = static_cast<int>(input.size()) / (layer.bins * layer.inputs);
  const int taps = static_cast<int>(layer.row_offsets.size()) * layer.bin_taps;
  std::vector<float> output;
  for (int position = 0; position < rows * layer.bins; ++position) {
    for (int out = 0; out < layer.outputs; ++out) {
      double sum = layer.bias[out];
      for (int tap = 0; tap < taps; ++tap) {
        const int row = position / layer.bins + layer.row_offsets[tap / layer.bin_taps];
        const int bin = position % layer.bins + tap % layer.bin_taps - layer.bin_taps / 2;
        if (row < 0 || row >= rows || bin < 0 || bin >= layer.bins) continue;
        for (int in = 0; in < layer.inputs; ++in) {
          sum += layer.weights[(out * layer.inputs + in) * taps + tap] *
                 input[(row * layer.bins + bin) * layer.inputs + in];
        }
      }
      output.push_back(static_cast<float>(layer.relu ? std::max(sum, 0.0) : sum));
    }
  }
  return output;
}

class ConvolutionTest : public BackendTest {
 protected:
  /// Fills in the weights. Tries no residual, another array, and the input if it fits.
  void check(ConvolutionWeights layer, std::size_t rows) {
    SCOPED_TRACE(testing::Message() << rows << " rows, " << layer.bins << " bins, " << layer.inputs << " to "
                                    << layer.outputs << " channels, " << layer.bin_taps << " bin taps");
    layer.weights = filters(layer.outputs, layer.inputs * layer.row_offsets.size() * layer.bin_taps);
    layer.bias = uniform(layer.outputs);
    const auto convolution = make_convolution(layer, device(), precision());
    const auto input = uniform(rows * layer.bins * layer.inputs);
    const auto other = uniform(rows * layer.bins * layer.outputs);
    const auto plain = reference_convolution(layer, input);
    const auto uploaded = upload(input);
    const auto expect = [&](std::span<const float> residual, std::span<const float> uploaded_residual) {
      auto expected = plain;
      for (std::size_t i = 0; i < residual.size(); ++i) expected[i] += residual[i];
      const Output actual = output(expected.size());
      convolution->run(uploaded, uploaded_residual, actual.span());
      EXPECT_TRUE(close_to(actual.read(), expected, tolerance(1e-5, 5e-3)));
    };
    expect({}, {});
    expect(other, upload(other));
    if (layer.inputs == layer.outputs) expect(input, uploaded);
  }
};
NEUME_TEST_ON(backends_and_precisions(), ConvolutionTest);

TEST_P(ConvolutionTest, MatchesThePlainLoopsOverTimeAndBins) {
  check({104, 16, 16, {-1, 0, 1}, 3}, 53);
  check({104, 16, 32, {-8, -4, 0}, 5}, 11);
  check({104, 32, 32, {-8, 0, 8}, 3}, 19);
  check({104, 16, 16, {0}, 7}, 3);
  check({8, 32, 16, {-6, -3, 0}, 3}, 80);
  check({.bins = 4, .inputs = 16, .outputs = 48, .row_offsets = {0}, .bin_taps = 3, .relu = false}, 13);
  check({104, 32, 32, {-2, 0, 2}, 1}, 5);
}

TEST_P(ConvolutionTest, MatchesThePlainLoopsOverTime) {
  check({1, 96, 96, {-16, 0, 16}}, 211);
  check({1, 192, 192, {-4, -2, 0}}, 29);
  check({1, 176, 112, {0}}, 131);
  check({.inputs = 128, .outputs = 16, .row_offsets = {0}, .relu = false}, 67);
}

TEST_P(ConvolutionTest, ReadsZerosWhereTapsMissASmallInput) {
  check({1, 16, 16, {-64, 0, 64}}, 1);
  check({2, 16, 48, {-3, -1, 0, 2, 9}, 7}, 7);
  check({13, 48, 16, {-5, 4}, 3}, 6);
}

TEST(ConvolutionShapes, AreChecked) {
  ConvolutionWeights layer{1, 16, 16, {0}, 1, std::vector<float>(256), std::vector<float>(16)};
  const auto make = [&] { return make_convolution(layer, Device::cpu(1), Precision::kFloat32); };
  const std::vector<float> input(32);
  std::vector<float> output(16);
  EXPECT_THAT([&] { make()->run(input, {}, output); }, fails_with("output holds 16 values, not 32"));
  EXPECT_THAT([&] { make()->run(std::span(input).first(16), input, output); }, fails_with("residual holds 32"));
  layer.bin_taps = 3;
  EXPECT_THAT(make, fails_with("weights holds 256 values, not 768"));
  layer.bin_taps = 2;
  EXPECT_THAT(make, fails_with("odd"));
  layer.inputs = 24;
  EXPECT_THAT(make, fails_with("multiple of 16"));
}

}  // namespace
}  // namespace neume
