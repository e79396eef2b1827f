#include "models/unvoiced.h"

#include <span>

#include "base/error.h"
#include "infer/unvoiced.h"
#include "models/mfcc.h"
#include "models/torch_device.h"
#include "models/weights.h"

namespace neume {
namespace {

using torch::Tensor;

constexpr std::int64_t kMlpWindowsAtOnce = 2048;

UnvoicedNetwork make_unvoiced_network(const Checkpoint& checkpoint, const DeviceChoice& choice, int threads) {
  const Device device = open_torch_device(choice, threads);
  const OnDevice loading(device);
  return [device, mlp = load_unvoiced_mlp(checkpoint, torch_device(device))](const SampleSource& samples, int rate_hz) {
    const OnDevice running(device);
    return mlp->log_odds(mfcc_features(samples, rate_hz, torch_device(device)));
  };
}

}  // namespace

UnvoicedMlp::UnvoicedMlp()
    : mean(register_buffer("mean", torch::zeros({kMfccFeatures}))),
      deviation(register_buffer("deviation", torch::ones({kMfccFeatures}))) {
  std::int64_t inputs = kFrames * kMfccFeatures;
  for (const std::int64_t outputs : {256, 128, 128, 1}) {
    layers_.push_back(register_module(fmt::format("linear{}", layers_.size() + 1), torch::nn::Linear(inputs, outputs)));
    inputs = outputs;
  }
}

Tensor UnvoicedMlp::forward(const Tensor& windows_BTF) {
  Tensor values = windows_BTF.flatten(1);
  for (auto& layer : std::span(layers_).first(layers_.size() - 1)) {
    values = torch::dropout(layer(values).relu_(), dropout, is_training());
  }
  return layers_.back()(values).squeeze(1).to(torch::kFloat);
}

Tensor UnvoicedMlp::rows_of(const Tensor& features_TF) const {
  return torch::constant_pad_nd((features_TF.to(mean.device()) - mean) / deviation, {0, 0, kRadius - 1, kRadius});
}

std::vector<float> UnvoicedMlp::log_odds(const Tensor& features_TF) {
  const c10::InferenceMode inference;
  std::vector<float> all;
  if (features_TF.size(0) < 2) return all;
  const Tensor windows_BTF = rows_of(features_TF).unfold(0, kFrames, 1).transpose(1, 2);
  for (const Tensor& some : windows_BTF.split(kMlpWindowsAtOnce)) {
    const std::vector<float> values = to_array(forward(some.contiguous())).values;
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::shared_ptr<UnvoicedMlp> make_unvoiced_mlp(Checkpoint& checkpoint) {
  if (!checkpoint.hyperparameters.empty()) fail("{} has no settings", kUnvoiced);
  return std::make_shared<UnvoicedMlp>();
}

std::shared_ptr<UnvoicedMlp> load_unvoiced_mlp(const Checkpoint& checkpoint, torch::Device device) {
  auto mlp = std::make_shared<UnvoicedMlp>();
  load_weights(*mlp, checkpoint);
  mlp->eval();
  mlp->to(device);
  return mlp;
}

}  // namespace neume

extern "C" {
neume::UnvoicedFactory neume_unvoiced_factory = neume::make_unvoiced_network;
}
