#include "models/weights.h"

#include "models/torch_device.h"

namespace neume {
namespace {

auto named_weights(const torch::nn::Module& module) {
  auto weights = module.named_parameters();
  for (const auto& buffer : module.named_buffers()) {
    if (buffer.value().is_floating_point()) weights.insert(buffer.key(), buffer.value());
  }
  return weights;
}

}  // namespace

Array to_array(const torch::Tensor& tensor) {
  const torch::Tensor host = tensor.detach().to(torch::kCPU, torch::kFloat).contiguous();
  const auto values = values_of(host);
  return {host.sizes().vec(), {values.begin(), values.end()}};
}

torch::Tensor as_tensor(const Array& array) {
  return torch::from_blob(const_cast<float*>(array.values.data()), array.shape);
}

Arrays weights_of(const torch::nn::Module& module) {
  Arrays arrays;
  for (const auto& weight : named_weights(module)) arrays[weight.key()] = to_array(weight.value());
  return arrays;
}

void load_weights(torch::nn::Module& module, const Checkpoint& checkpoint) {
  const torch::NoGradGuard no_gradients;
  for (const auto& weight : named_weights(module)) {
    weight.value().copy_(as_tensor(checkpoint.weight(weight.key(), weight.value().sizes().vec())));
  }
}

std::vector<std::string> adopt_weights(torch::nn::Module& module, const Arrays& arrays) {
  const torch::NoGradGuard no_gradients;
  std::vector<std::string> left;
  for (const auto& weight : named_weights(module)) {
    const auto found = arrays.find(weight.key());
    torch::Tensor given = found == arrays.end() ? torch::empty({0}) : as_tensor(found->second);
    if (given.dim() == 4 && given.size(1) == 3) given = given.sum(1, true);
    if (given.sizes() == weight.value().sizes()) {
      weight.value().copy_(given);
    } else {
      left.push_back(weight.key());
    }
  }
  return left;
}

}  // namespace neume
