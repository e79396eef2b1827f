#include "train/freezing.h"

#include <fmt/ranges.h>

#include "base/error.h"

namespace neume {

void freeze_all_but(torch::nn::Module& network, std::span<const std::string> names) {
  if (names.empty()) return;
  const auto modules = network.named_modules({}, /*include_self=*/false);
  for (const torch::Tensor& weights : network.parameters()) weights.requires_grad_(false);
  for (const auto& child : network.children()) child->eval();
  for (const std::string& name : names) {
    const auto* module = modules.find(name);
    if (module == nullptr || (*module)->parameters().empty()) {
      fail("train.only: the network has no weights under '{}'; its parts are {}", name,
           fmt::join(network.named_children().keys(), ", "));
    }
    (*module)->train();
    for (const torch::Tensor& weights : (*module)->parameters()) weights.requires_grad_(true);
  }
}

}  // namespace neume
