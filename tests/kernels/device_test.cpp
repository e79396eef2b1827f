#include "kernels/device.h"

#include <cstdlib>
#include <future>

#include "kernels/harmonic_layers.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using testing::ElementsAre;

class DeviceTest : public BackendTest {
 protected:
  /// Starts a kernel that writes {1, 2, pitch[0], pitch[1], 0}.
  void join(std::span<const float> pitch, const Output& joined) {
    join_outputs(logits_.span(), pitch, joined.span(), device());
  }

  void SetUp() override {
    BackendTest::SetUp();
    std::vector<float> logits{1, 2};
    logits.resize(kChannelMultiple);
    logits_ = Buffer<float>(device(), logits);
  }

 private:
  Buffer<float> logits_;
};
NEUME_TEST_ON((std::vector<Backend>{cpu_backends().front(), {"CUDA"}}), DeviceTest);

TEST_P(DeviceTest, RecordsWithoutRunningAndReplaysOnNewValues) {
  const auto pitch = upload(std::vector<float>{3, 4});
  const Output joined = output(kJoinedOutputs);
  const auto replay = device().record([&] { join(pitch, joined); });
  EXPECT_TRUE(std::isnan(joined.read()[0]));
  replay();
  EXPECT_THAT(joined.read(), ElementsAre(1, 2, 3, 4, 0));

  const Buffer<float> staging(device(), 2, Memory::kStaging);
  std::ranges::fill(staging.span(), 5);
  device().copy(staging.span(), pitch);
  std::async(std::launch::async, replay).get();
  EXPECT_THAT(joined.read(), ElementsAre(1, 2, 5, 5, 0));
}

TEST_P(DeviceTest, WorksOnAfterARecordingThrows) {
  const Output joined = output(kJoinedOutputs);
  EXPECT_THAT([&] { device().record([] { throw Error("stopped"); })(); }, fails_with("stopped"));
  join(upload(std::vector<float>{3, 4}), joined);
  EXPECT_THAT(joined.read(), ElementsAre(1, 2, 3, 4, 0));
}

TEST_P(DeviceTest, WorksOnAfterRunningOutOfMemory) {
  EXPECT_THROW(Buffer<std::byte>(device(), std::size_t{1} << 50), OutOfMemory);
  const Output joined = output(kJoinedOutputs);
  join(upload(std::vector<float>{3, 4}), joined);
  EXPECT_THAT(joined.read(), ElementsAre(1, 2, 3, 4, 0));
}

TEST(Cuda, NamesAGpuThatIsNotThere) {
  EXPECT_THAT([] { Device::cuda(1000); }, fails_with("cannot use cuda:1000: "));
}

TEST(Cuda, IsUsableWhereItIsRequired) {
  if (std::getenv("NEUME_REQUIRE_GPU") == nullptr) GTEST_SKIP() << "NEUME_REQUIRE_GPU is not set";
  EXPECT_NO_THROW(Device::cuda());
  EXPECT_FALSE(usable_gpus().empty());
}

TEST(Cuda, RefusesWeightsTooLargeForFp16) {
  if (usable_gpus().empty()) GTEST_SKIP() << "there is no usable GPU, or this build has no CUDA code";
  const ConvolutionWeights weights{1, 16, 16, {0}, 1, std::vector<float>(256, 1e5F), std::vector<float>(16)};
  EXPECT_THAT([&] { make_convolution(weights, Device::cuda(), Precision::kReduced); }, fails_with("--precision fp32"));
  EXPECT_NO_THROW(make_convolution(weights, Device::cuda(), Precision::kFloat32));
}

}  // namespace
}  // namespace neume
