#include "infer/engines.h"

#include <algorithm>

#include "base/installation.h"
#include "base/names.h"
#include "infer/fused_engines.h"

namespace neume {
namespace {

constexpr Names<ModelFactory, 2> kFusedEngines{
    {{"efficientnet", make_efficientnet_engine}, {"harmonic", make_harmonic_engine}}};

}  // namespace

bool has_fused_engine(const Checkpoint& checkpoint) {
  return std::ranges::any_of(kFusedEngines,
                             [&](const auto& engine) { return engine.first == checkpoint.architecture; });
}

std::unique_ptr<FrameModel> make_fused_model(const Checkpoint& checkpoint, const ModelTarget& target) {
  return value_named(kFusedEngines, checkpoint.architecture, "the architecture for the fused engine")(checkpoint,
                                                                                                      target);
}

std::unique_ptr<FrameModel> make_torch_model(const Checkpoint& checkpoint, const ModelTarget& target) {
  return (*static_cast<ModelFactory*>(load_symbol("neume_models", "neume_torch_model_factory")))(checkpoint, target);
}

}  // namespace neume
