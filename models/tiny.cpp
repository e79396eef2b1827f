// The smallest useful transcriber, and the example of docs/own-model.md. Copy it to start an architecture of your own.

#include "base/error.h"
#include "base/grid.h"
#include "infer/settings.h"
#include "models/network.h"

namespace neume {
namespace {

/// Two convolutions over time, which take the CQT bins as channels.
class Tiny final : public Network {
 public:
  Tiny(int width, int radius, int outputs)
      : radius_(radius),
        hidden_(register_module("hidden", torch::nn::Conv1d(kBins, width, 2 * radius + 1))),
        output_(register_module("output", torch::nn::Conv1d(width, outputs, 1))) {}

  Context context() const override { return {radius_, radius_}; }
  /// The convolution does not pad, so a clip's first and last frames get no outputs.
  Context trimmed() const override { return context(); }

  Prediction forward(const torch::Tensor& frames_BTF) override {
    const torch::Tensor spectrum_BFT = frames_BTF.sqrt().transpose(1, 2);
    const torch::Tensor hidden_BCT = torch::dropout(hidden_(spectrum_BFT).relu(), dropout, is_training());
    return {output_(hidden_BCT).transpose(1, 2).to(torch::kFloat)};
  }

 private:
  int radius_;
  torch::nn::Conv1d hidden_, output_;
};

}  // namespace

std::shared_ptr<Network> make_tiny(Checkpoint& checkpoint) {
  if (checkpoint.head == Head::kCurve) fail("tiny's head must be paper or paper_none");
  const Settings settings("tiny", {{"width", {64}}, {"radius", {3}}}, checkpoint.hyperparameters);
  checkpoint.hyperparameters = settings.all();
  return std::make_shared<Tiny>(settings.integer("width", 1, 4096), settings.integer("radius", 0, 64),
                                output_count(checkpoint.head));
}

}  // namespace neume
