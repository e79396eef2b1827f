#include "train/optimiser.h"

#include <gtest/gtest.h>

#include <cmath>

#include "models/weights.h"

namespace neume {
namespace {

class NormedLinear : public torch::nn::Module {
 public:
  torch::Tensor loss(const torch::Tensor& input) { return (norm_(linear_(input)) - input).square().mean(); }

 private:
  torch::nn::Linear linear_ = register_module("linear", torch::nn::Linear(17, 17));
  torch::nn::BatchNorm1d norm_ = register_module("norm", torch::nn::BatchNorm1d(17));
};

float descend(Optimiser& optimiser, NormedLinear& network, int step, float scale = 1) {
  optimiser.schedule(step);
  optimiser.accumulate(network.loss(scale * torch::randn({8, 17})));
  return optimiser.step().item<float>();
}

TEST(OptimiserTest, TakesAdamsFirstStep) {
  torch::nn::Linear layer(3, 1);
  const torch::Tensor before = layer->weight.detach().clone();
  Optimiser optimiser(*layer, {.learning_rate = 0.1});
  optimiser.schedule(0);
  optimiser.accumulate(layer(torch::tensor({2.0F, -3.0F, 0.0F})).sum());
  optimiser.step();
  EXPECT_TRUE((layer->weight - before).allclose(torch::tensor({-0.1F, 0.1F, 0.0F}), 0, 1e-6));
}

TEST(OptimiserTest, MuonLevelsTheSingularValuesOfAStep) {
  torch::nn::Linear layer(25, 25);
  const torch::Tensor before = layer->weight.detach().clone();
  Optimiser optimiser(*layer, {.optimiser = OptimiserKind::kMuon, .learning_rate = 1});
  optimiser.schedule(0);
  optimiser.accumulate((layer->weight.diagonal() * torch::arange(1, 26) + layer->bias).sum());
  optimiser.step();
  const torch::Tensor step = before - layer->weight;
  EXPECT_TRUE(step.allclose(0.95 * torch::eye(25), 0, 0.3));
  EXPECT_TRUE(step.equal(step.diagonal().diag()));
}

TEST(OptimiserTest, MuonKeepsMatricesOfOneShapeApart) {
  torch::nn::Module network;
  const torch::Tensor first = network.register_parameter("first", torch::zeros({25, 25}));
  const torch::Tensor second = network.register_parameter("second", torch::zeros({25, 25}));
  const torch::Tensor bias = network.register_parameter("bias", torch::zeros({25}));
  Optimiser optimiser(network, {.optimiser = OptimiserKind::kMuon, .learning_rate = 1});
  optimiser.schedule(0);
  optimiser.accumulate((first.diagonal() - 1000 * second.diagonal() + bias).sum());
  optimiser.step();
  EXPECT_TRUE(second.allclose(0.95 * torch::eye(25), 0, 0.3));
  EXPECT_TRUE(first.allclose(-second, 0, 1e-4));
}

TEST(OptimiserTest, AStepThatIsNotFiniteLeavesWeightsAndStatisticsAlone) {
  for (const OptimiserKind kind : {OptimiserKind::kAdam, OptimiserKind::kMuon}) {
    torch::manual_seed(1);
    NormedLinear network;
    Optimiser optimiser(network, {.optimiser = kind, .learning_rate = 0.01, .weight_decay = 0.1, .clip_norm = 1});
    descend(optimiser, network, 0);
    const Arrays before = weights_of(network);
    EXPECT_FALSE(std::isfinite(descend(optimiser, network, 1, NAN)));
    EXPECT_TRUE(weights_of(network) == before);
    EXPECT_TRUE(std::isfinite(descend(optimiser, network, 2)));
    for (const auto& [name, array] : weights_of(network)) EXPECT_TRUE(array != before.at(name)) << name;
  }
}

TEST(OptimiserTest, TheAverageFollowsWeightsAndStatisticsByItsDecay) {
  torch::manual_seed(1);
  NormedLinear network;
  Optimiser optimiser(network, {.learning_rate = 0.1, .average = 0.75});
  const Arrays first = weights_of(network);
  descend(optimiser, network, 1000);
  const Arrays second = weights_of(network);
  optimiser.swap_average();
  for (const auto& [name, array] : weights_of(network)) {
    const torch::Tensor expected = 0.75 * as_tensor(first.at(name)) + 0.25 * as_tensor(second.at(name));
    EXPECT_TRUE(as_tensor(array).allclose(expected, 0, 1e-6)) << name;
  }
  optimiser.swap_average();
  EXPECT_TRUE(weights_of(network) == second);
}

TEST(OptimiserTest, SchedulesRiseAndFall) {
  const auto rate = [](Schedule schedule, int step) {
    return learning_rate_at(step, {.steps = 120, .learning_rate = 2, .schedule = schedule, .warmup_steps = 3});
  };
  EXPECT_DOUBLE_EQ(rate(Schedule::kConstant, 0), 0.5);
  EXPECT_DOUBLE_EQ(rate(Schedule::kConstant, 119), 2);
  EXPECT_DOUBLE_EQ(rate(Schedule::kLinear, 30), 1.5);
  EXPECT_DOUBLE_EQ(rate(Schedule::kCosine, 40), 1.5);
  EXPECT_DOUBLE_EQ(rate(Schedule::kTrapezoid, 90), 2);
  EXPECT_DOUBLE_EQ(rate(Schedule::kTrapezoid, 105), 1);
}

}  // namespace
}  // namespace neume
