#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "base/grid.h"
#include "infer/engines.h"
#include "tests/support/errors.h"
#include "tests/support/random_checkpoint.h"

namespace neume {
namespace {

std::vector<float> random_frames(std::int64_t rows) {
  RandomWeights random(2);
  random.uniform("frames", {rows, kBins}, 0, 0.5F);
  return random.arrays["frames"].values;
}

std::vector<float> run(FrameModel& model, Head head, std::span<const float> frames) {
  const std::size_t rows = frames.size() / kBins - model.context().total();
  std::vector<float> outputs(rows * output_count(head), std::numeric_limits<float>::quiet_NaN());
  model.run(frames, outputs);
  return outputs;
}

/// Each frame is also run alone, with just its context.
void expect_no_dependence_on_batch(const Checkpoint& checkpoint, std::span<const float> frames, std::size_t step) {
  for (const bool fp32 : {true, false}) {
    const auto model = make_fused_model(checkpoint, {Device::cpu(2), fp32, frames.size() / kBins});
    const auto together = run(*model, checkpoint.head, frames);
    const std::size_t width = output_count(checkpoint.head);
    for (std::size_t row = 0; row < together.size() / width; row += step) {
      const auto alone =
          run(*model, checkpoint.head, frames.subspan(row * kBins, (model->context().total() + 1) * kBins));
      EXPECT_TRUE(std::ranges::equal(alone, std::span(together).subspan(row * width, width))) << "row " << row;
    }
  }
}

TEST(FusedEngines, EfficientNetGivesAWindowTheSameOutputsInAnyBatchAndInSilence) {
  auto frames = random_frames(71);
  std::fill(frames.begin() + 20 * kBins, frames.begin() + 60 * kBins, 0.0F);
  expect_no_dependence_on_batch(random_efficientnet(Head::kPaperNone), frames, 3);
}

TEST(FusedEngines, HarmonicNeedsNoMoreContextThanItStates) {
  for (const double lookahead : {0, 8, 128}) {
    const Checkpoint checkpoint = random_harmonic({{"lookahead", {lookahead}}});
    expect_no_dependence_on_batch(checkpoint,
                                  random_frames(HarmonicPlan(checkpoint.hyperparameters).context.total() + 31), 15);
  }
}

TEST(FusedEngines, CheckTheShapesOfARun) {
  for (const Checkpoint& checkpoint : {random_efficientnet(), random_harmonic()}) {
    const auto model = make_fused_model(checkpoint, {Device::cpu(1), false, 5});
    std::vector<float> outputs(1);
    EXPECT_NO_THROW(model->run(random_frames(5), {}));
    EXPECT_THAT([&] { model->run(random_frames(6), {}); }, fails_with("built for 5"));
    EXPECT_THAT([&] { model->run(random_frames(5), outputs); }, fails_with("outputs holds 1 values, not 0"));
  }
}

TEST(FusedEngines, RefuseCheckpointsThatDoNotMatch) {
  const auto expect_refusal = [](Checkpoint checkpoint, const std::function<void(Checkpoint&)>& damage,
                                 const std::string& cause) {
    damage(checkpoint);
    EXPECT_THAT([&] { make_fused_model(checkpoint, {Device::cpu(1), false, 200}); }, fails_with(cause));
  };
  const Checkpoint b0 = random_efficientnet();
  expect_refusal(b0, [](auto& c) { c.architecture = "other"; }, "use one of efficientnet, harmonic");
  expect_refusal(b0, [](auto& c) { c.head = Head::kPaperNone; }, "classifier.weight has shape [18, 1280]");
  expect_refusal(b0, [](auto& c) { c.hyperparameters["width"] = {2}; }, "no setting 'width'");
  expect_refusal(b0, [](auto& c) { c.weights.erase("blocks.1.1.bn3.bias"); }, "no weight blocks.1.1.bn3.bias");
  expect_refusal(b0, [](auto& c) { c.weights["conv_stem.weight"].shape = {288}; }, "conv_stem.weight is not");
  expect_refusal(b0, [](auto& c) { c.weights["blocks.0.1.conv_dw.weight"] = {}; }, "stage 0 has more than 1");
  expect_refusal(b0, [](auto& c) { c.weights["bn1.running_var"].values[3] = -1; }, "bn1.running_var is negative");
  const Checkpoint harmonic = random_harmonic();
  expect_refusal(harmonic, [](auto& c) { c.head = Head::kPaper; }, "head is 'curve'");
  expect_refusal(harmonic, [](auto& c) { c.hyperparameters["width"] = {512}; }, ".conv.weight has shape");
}

}  // namespace
}  // namespace neume
