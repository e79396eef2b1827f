#include "infer/engines.h"

#include "base/grid.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"
#include "tests/support/random_checkpoint.h"

namespace neume {
namespace {

class Engines : public BackendTest {
 protected:
  std::vector<float> run(ModelFactory make, const Checkpoint& checkpoint, std::span<const float> frames) {
    const std::size_t rows = frames.size() / kBins;
    const auto model = make(checkpoint, {device(), precision() == Precision::kFloat32, rows});
    const Output outputs = output((rows - model->context().total()) * output_count(checkpoint.head));
    model->run(upload(frames), outputs.span());
    return outputs.read();
  }

  /// The fused engine on this back end against the fp32 module on the CPU.
  double error_of_fused(const Checkpoint& checkpoint, std::size_t frames_wanted) {
    const auto module = make_torch_model(checkpoint, {Device::cpu(1), true, 0});
    const auto frames = uniform((frames_wanted + module->context().total()) * kBins, 0, 1);
    std::vector<float> expected(frames_wanted * output_count(checkpoint.head));
    module->run(frames, expected);
    auto actual = run(make_fused_model, checkpoint, frames);
    if (checkpoint.head == Head::kCurve && precision() == Precision::kReduced) {
      // Random weights leave many bins almost tied, so rounding may pick another; only the logits can be compared.
      for (std::size_t i = 2; i < actual.size(); i += output_count(Head::kCurve)) actual[i] = expected[i] = 0;
    }
    return relative_l2_error(actual, expected);
  }
};

TEST_P(Engines, FusedEfficientNetMatchesItsModule) {
  for (const Head head : {Head::kPaper, Head::kPaperNone}) {
    EXPECT_LT(error_of_fused(random_efficientnet(head), 37), tolerance(1e-4, 3e-2));
  }
}

TEST_P(Engines, FusedHarmonicMatchesItsModule) {
  const Hyperparameters live{{"lookahead", {8}}};
  const Hyperparameters other{
      {"channels", {32}}, {"width", {48}}, {"pitch_dilations", {0, 3}}, {"pitch_bin_taps", {5, 1}}};
  for (const Hyperparameters& settings : {Hyperparameters{}, live, other}) {
    EXPECT_LT(error_of_fused(random_harmonic(settings), 70), tolerance(1e-4, 3e-2));
  }
}

NEUME_TEST_ON(backends_and_precisions(), Engines);

TEST(Harmonic, TheModuleReadsNothingOutsideItsContext) {
  for (const double lookahead : {0, 8, 128}) {
    const auto model = make_torch_model(random_harmonic({{"lookahead", {lookahead}}}), {Device::cpu(1), true, 0});
    EXPECT_LE(model->context().future, lookahead);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
    std::vector<float> frames(static_cast<std::size_t>(model->context().total() + 21) * kBins);
    for (float& value : frames) value = static_cast<float>(random()) / 0x1p32F;
    std::vector<float> alone(output_count(Head::kCurve));
    std::vector<float> among_others(21 * alone.size());
    model->run(frames, among_others);
    model->run(std::span(frames).subspan(10 * kBins, frames.size() - 20 * kBins), alone);
    EXPECT_TRUE(close_to(alone, std::span(among_others).subspan(10 * alone.size(), alone.size()), 1e-6));
  }
}

TEST(Checkpoints, BothEnginesNameAWeightThatDoesNotFit) {
  for (const ModelFactory make : {make_fused_model, make_torch_model}) {
    Checkpoint checkpoint = random_harmonic();
    checkpoint.hyperparameters["width"] = {32};
    EXPECT_THAT([&] { make(checkpoint, {Device::cpu(1), true, 500}); }, fails_with("has shape"));
    checkpoint = random_efficientnet();
    checkpoint.weights.erase("bn2.bias");
    EXPECT_THAT([&] { make(checkpoint, {Device::cpu(1), true, 500}); }, fails_with("no weight bn2.bias"));
  }
}

}  // namespace
}  // namespace neume
