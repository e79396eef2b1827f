#pragma once

#include "base/safetensors.h"
#include "infer/checkpoint.h"
#include "models/torch.h"

/// Between a module's tensors and the arrays of a file.
namespace neume {

Array to_array(const torch::Tensor& tensor);

/// A view of `array`, which must outlive it.
torch::Tensor as_tensor(const Array& array);

/// The parameters and floating-point buffers of `module`.
Arrays weights_of(const torch::nn::Module& module);

/// Throws an `Error` if `checkpoint` lacks a weight, or has it in another shape.
void load_weights(torch::nn::Module& module, const Checkpoint& checkpoint);

/// Loads those of `arrays` that fit `module` by name and shape, and returns the names of the weights that were left as
/// they were. Filters made for colour images are summed over the colours.
std::vector<std::string> adopt_weights(torch::nn::Module& module, const Arrays& arrays);

}  // namespace neume
