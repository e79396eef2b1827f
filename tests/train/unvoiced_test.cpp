#include "models/unvoiced.h"

#include <gtest/gtest.h>

#include "infer/unvoiced.h"

namespace neume {
namespace {

TEST(UnvoicedModules, GiveALongRecordingInPiecesWhatTheyGiveItWhole) {
  for (const Hyperparameters& settings : {Hyperparameters{}, Hyperparameters{{"channels", {8}}}}) {
    torch::manual_seed(1);
    Checkpoint checkpoint{.architecture = kUnvoiced, .hyperparameters = settings};
    const auto module = make_unvoiced_module(checkpoint);
    module->eval();
    const torch::NoGradGuard no_gradients;
    for (const std::int64_t rows : {2, 2050, 4200}) {
      const torch::Tensor features = 10 * torch::randn({rows, module->mean.size(0)});
      const torch::Tensor whole = module->forward(module->rows_of(features).unsqueeze(0))[0];
      ASSERT_EQ(whole.size(0), rows - 1);
      EXPECT_TRUE(torch::tensor(module->log_odds(features)).allclose(whole, 1e-4, 1e-5)) << rows;
    }
  }
}

}  // namespace
}  // namespace neume
