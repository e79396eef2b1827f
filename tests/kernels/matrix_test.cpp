#include "kernels/matrix_cpu.h"
#include "tests/kernels/backends.h"

namespace neume::cpu {
namespace {

struct Case {
  Arithmetic arithmetic;
  double tolerance;
};

/// Every arithmetic runs on every instruction set, whether or not it would be chosen there.
constexpr Case kCases[] = {{Arithmetic::kFloat32, 3e-6}, {Arithmetic::kBfloat16, 8e-3}, {Arithmetic::kInt16, 2e-3}};

class MatrixTest : public BackendTest {
 protected:
  std::vector<float> multiply(const Matrix& matrix, std::span<const float> input, std::size_t rows, std::size_t outputs,
                              const float* gate = nullptr, const float* residual = nullptr, bool relu = false) {
    const Output space = output(rows * matrix.packed_size());
    const Output result = output(rows * outputs);
    matrix.multiply({.rows = rows,
                     .input = matrix.pack({input.data(), input.size() / rows}, rows, gate, space.span().data()),
                     .output = {result.span().data(), outputs},
                     .residual = residual,
                     .relu = relu});
    space.read();
    return result.read();
  }

  void check(const Case& test, std::size_t rows, std::size_t inputs, std::size_t outputs) {
    SCOPED_TRACE(testing::Message() << "arithmetic " << static_cast<int>(test.arithmetic) << ", " << rows << " rows, "
                                    << inputs << " inputs, " << outputs << " outputs");
    const auto weights = filters(outputs, inputs);
    const auto bias = uniform(outputs, 0.5F, 1);
    const auto input = uniform(rows * inputs);
    const auto gate = uniform(inputs, 0, 1);
    const auto residual = uniform(rows * outputs, 0.5F, 1);
    std::vector<float> plain;
    std::vector<float> fused;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t out = 0; out < outputs; ++out) {
        double sum = bias[out];
        double gated = bias[out];
        for (std::size_t in = 0; in < inputs; ++in) {
          sum += weights[out * inputs + in] * input[row * inputs + in];
          gated += weights[out * inputs + in] * input[row * inputs + in] * gate[in];
        }
        plain.push_back(static_cast<float>(sum));
        fused.push_back(static_cast<float>(std::max(gated, 0.0) + residual[row * outputs + out]));
      }
    }
    const auto matrix = make_matrix(weights, bias, test.arithmetic);
    EXPECT_TRUE(close_to(multiply(*matrix, input, rows, outputs), plain, test.tolerance));
    EXPECT_TRUE(
        close_to(multiply(*matrix, input, rows, outputs, gate.data(), residual.data(), true), fused, test.tolerance));
  }
};
NEUME_TEST_ON(cpu_backends(), MatrixTest);

TEST_P(MatrixTest, MatchesPlainSumsForEveryTileAndRemainder) {
  for (const Case& test : kCases) {
    for (const std::size_t outputs : {1, 4, 8, 12, 16, 23, 24, 32, 48, 85}) {
      for (const std::size_t inputs : {1, 6, 32, 67}) check(test, 25, inputs, outputs);
    }
    for (std::size_t rows = 1; rows <= 9; ++rows) check(test, rows, 19, 50);
    check(test, 13, 1152, 40);
  }
}

// An input equal to a row of weights gives the largest sums that the integers can meet.
TEST_P(MatrixTest, DoesNotOverflowWhenAnInputMatchesItsWeights) {
  constexpr std::size_t kInputs = 1024;
  for (const Case& test : kCases) {
    for (const std::size_t used : {std::size_t{1}, std::size_t{4}, kInputs}) {
      std::vector<float> weights(kInputs);
      std::fill_n(weights.begin(), used, -1024.0F);
      const auto matrix = make_matrix(weights, std::vector<float>(1), test.arithmetic);
      const std::vector expected{static_cast<float>(used) * 1024 * 1024};
      EXPECT_TRUE(close_to(multiply(*matrix, weights, 1, 1), expected, test.tolerance));
    }
  }
}

TEST_P(MatrixTest, GivesTheBiasForZeros) {
  const auto bias = uniform(20);
  const std::vector<float> zeros(20 * 40);
  for (const Case& test : kCases) {
    EXPECT_EQ(multiply(*make_matrix(uniform(20 * 40), bias, test.arithmetic), std::span(zeros).first(40), 1, 20), bias);
    EXPECT_EQ(multiply(*make_matrix(zeros, bias, test.arithmetic), uniform(40), 1, 20), bias);
  }
}

}  // namespace
}  // namespace neume::cpu
