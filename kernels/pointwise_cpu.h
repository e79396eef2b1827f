#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "kernels/blocks.h"
#include "kernels/efficientnet_layers.h"
#include "kernels/matrix_cpu.h"

/// What the EfficientNet layers share on the CPU. Their maps are floats, [windows, height, width, channels].
namespace neume::cpu {

inline std::unique_ptr<Matrix> make_pointwise(const Pointwise& layer, Precision precision) {
  const bool exact = precision == Precision::kFloat32;
  return make_matrix(layer.weights, layer.bias,
                     exact ? Arithmetic::kFloat32 : fastest_arithmetic(layer.inputs, layer.outputs));
}

/// Packs `input` in `space`, and multiplies it.
inline void apply(const Matrix& matrix, Rows<const float> input, std::size_t rows, float* space, Rows<float> output) {
  matrix.multiply({.rows = rows, .input = matrix.pack(input, rows, nullptr, space), .output = output});
}

/// Divides a workspace of floats into arrays that each start a cache line.
class WorkspaceLayout {
 public:
  /// Returns the array's offset.
  std::size_t add(std::size_t floats) { return std::exchange(size_, size_ + round_up<std::size_t>(floats, 16)); }
  std::size_t bytes() const { return size_ * sizeof(float); }

 private:
  std::size_t size_ = 0;
};

}  // namespace neume::cpu
