#include "models/network.h"

#include "base/grid.h"
#include "base/names.h"
#include "infer/engines.h"
#include "models/torch_device.h"
#include "models/weights.h"

namespace neume {

std::shared_ptr<Network> make_tiny(Checkpoint& checkpoint);

namespace {

using NetworkFactory = std::shared_ptr<Network> (*)(Checkpoint&);

constexpr auto kArchitectures = std::to_array<std::pair<std::string_view, NetworkFactory>>({
    {"baseline", make_baseline},
    {"efficientnet", make_efficientnet},
    {"harmonic", make_harmonic},
    {"tiny", make_tiny},
});

/// Makes any `Network` a `FrameModel`.
class TorchModel final : public FrameModel {
 public:
  TorchModel(Checkpoint checkpoint, const ModelTarget& target) : target_(target), network_(make_network(checkpoint)) {
    const OnDevice on_device(target_.device);
    load_weights(*network_, checkpoint);
    network_->eval();
    network_->to(torch_device(target_.device));
    if (target_.force_fp32) at::globalContext().setAllowTF32CuDNN(false);
  }

  Context context() const override { return network_->context(); }
  bool recordable() const override { return false; }

  void run(std::span<const float> frames, std::span<float> outputs) override {
    const OnDevice on_device(target_.device);
    const c10::InferenceMode inference;
    const MixedPrecision precision(torch::kHalf, !target_.force_fp32);
    const auto options = torch::TensorOptions(torch_device(target_.device));
    const auto rows = std::ssize(frames) / kBins;
    const auto wanted = rows - context().total();
    if (wanted <= 0) return;
    try {
      const auto frames_BTF = torch::from_blob(const_cast<float*>(frames.data()), {1, rows, kBins}, options);
      const auto outputs_TK =
          network_->forward(frames_BTF).outputs_BTK[0].narrow(0, context().past - network_->trimmed().past, wanted);
      torch::from_blob(outputs.data(), outputs_TK.sizes(), options).copy_(outputs_TK);
    } catch (const c10::OutOfMemoryError&) {
      fail<OutOfMemory>("out of memory for {} frames at once", rows);
    }
  }

 private:
  ModelTarget target_;
  std::shared_ptr<Network> network_;
};

std::unique_ptr<FrameModel> make_adapter(const Checkpoint& checkpoint, const ModelTarget& target) {
  return std::make_unique<TorchModel>(checkpoint, target);
}

}  // namespace

std::shared_ptr<Network> make_network(Checkpoint& checkpoint) {
  return value_named(kArchitectures, checkpoint.architecture, "the architecture")(checkpoint);
}

}  // namespace neume

extern "C" {
neume::ModelFactory neume_torch_model_factory = neume::make_adapter;
}
