#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "kernels/device.h"
#include "kernels/instruction_set.h"

namespace neume {

inline constexpr float kPoison = std::numeric_limits<float>::quiet_NaN();

/// One of `instruction_sets()`, or "CUDA".
struct Backend {
  std::string name;
  Precision precision = Precision::kFloat32;

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) {
    return out << backend.name << (backend.precision == Precision::kReduced ? "_reduced" : "");
  }
};

inline std::vector<Backend> cpu_backends() {
  std::vector<Backend> all;
  for (const std::string& name : instruction_sets()) all.push_back({name});
  return all;
}

inline std::vector<Backend> backends() {
  auto all = cpu_backends();
  all.push_back({"CUDA"});
  return all;
}

inline std::vector<Backend> backends_and_precisions() {
  auto all = backends();
  for (const Backend& backend : backends()) all.push_back({backend.name, Precision::kReduced});
  return all;
}

#define NEUME_TEST_ON(backends, Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(backends), testing::PrintToStringParamName())

/// An array for a kernel to write. It starts as NaN, and so does a margin after it, which must stay that way.
class Output {
 public:
  Output(const Device& device, std::size_t size)
      : device_(device), size_(size), buffer_(device, std::vector<float>(size + kMargin, kPoison)) {}

  std::span<float> span() const { return buffer_.span().first(size_); }

  std::vector<float> read() const {
    auto values = buffer_.download(device_);
    EXPECT_TRUE(std::all_of(values.end() - kMargin, values.end(), [](float value) { return std::isnan(value); }))
        << "the kernel wrote past its output";
    values.resize(size_);
    return values;
  }

 private:
  static constexpr std::size_t kMargin = 64;

  Device device_;
  std::size_t size_;
  Buffer<float> buffer_;
};

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam().name != "CUDA") return force_instruction_set(GetParam().name);
    if (usable_gpus().empty()) GTEST_SKIP() << "there is no usable GPU, or this build has no CUDA code";
    device_ = Device::cuda();
  }

  void TearDown() override { force_instruction_set(instruction_sets().front()); }

  const Device& device() const { return device_; }
  static Precision precision() { return GetParam().precision; }
  static double tolerance(double fp32, double reduced) { return precision() == Precision::kFloat32 ? fp32 : reduced; }

  Output output(std::size_t size) const { return {device_, size}; }

  /// A copy on the device, which lasts as long as the test.
  std::span<float> upload(std::span<const float> values) { return uploads_.emplace_back(device_, values).span(); }

  std::vector<float> uniform(std::size_t size, float least = -1, float most = 1) {
    std::vector<float> values(size);
    for (float& value : values) value = least + (most - least) * static_cast<float>(random_()) / 0x1p32F;
    return values;
  }

  /// Weights that keep the size of their input.
  std::vector<float> filters(std::size_t outputs, std::size_t inputs) {
    const float bound = std::sqrt(3 / static_cast<float>(inputs));
    return uniform(outputs * inputs, -bound, bound);
  }

 private:
  Device device_ = Device::cpu(3);
  std::vector<Buffer<float>> uploads_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

/// Passes if no value is further from the expected one than `tolerance` times the largest expected magnitude.
inline testing::AssertionResult close_to(std::span<const float> actual, std::span<const float> expected,
                                         double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double scale = 0;
  for (const float value : expected) scale = std::max<double>(scale, std::abs(value));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * scale)) {
      return testing::AssertionFailure() << "value " << i << " of " << actual.size() << " is " << actual[i] << ", not "
                                         << expected[i] << " to within " << tolerance * scale;
    }
  }
  return testing::AssertionSuccess();
}

inline double relative_l2_error(std::span<const float> actual, std::span<const float> expected) {
  if (actual.size() != expected.size()) return kPoison;
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(error / size);
}

}  // namespace neume
