#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/matrix_cpu.h"
#include "kernels/training_layers.h"

/// The vector loops that the training layers are made of. Each runs on one thread.
namespace neume::cpu {

/// A factor of a product, read where it lies. One step of the sum moves `along` values.
struct Factor {
  const float* data = nullptr;
  std::size_t across = 0, along = 0;
};

/// output[row][column] = the sum over `run` and over k below `depth` of
///   left.data[row * left.across + run * run_stride + k * left.along] *
///   right.data[column / kPanel * right.across + column % kPanel + (run * depth + k) * right.along]
/// Unlike a `Matrix`, it needs nothing packed, so it also serves transposes and weights that change at every step.
struct StridedProduct {
  std::size_t rows = 0, columns = 0, depth = 0;
  Factor left, right;
  Rows<float> output;
  bool adds = false;  ///< To what the output holds.
  std::size_t runs = 1, run_stride = 0;
};

/// The shape of contiguous arrays.
struct Extent {
  std::size_t rows = 0, channels = 0;
};

/// For each channel, norm(x) = (x - mean) * scale + bias. Where norm(x) has the gradient g, that of x is
/// g * scale + (x - mean) * slope + offset.
struct Scaling {
  const float *mean, *scale, *bias, *slope, *offset;
};

/// The terms of some sums of products, each as the offsets of its two factors.
struct Term {
  std::uint32_t first, second;
};
using Terms = std::vector<std::vector<Term>>;

/// One panel of `count` windows, each [positions, kPanel].
struct Windows {
  std::size_t count = 0, positions = 0;

  std::size_t rows() const { return count * positions; }
  Extent extent() const { return {rows(), kPanel}; }
  /// The offset of a window.
  std::size_t at(std::size_t window) const { return window * positions * kPanel; }
  std::size_t size() const { return at(count); }
};

struct TrainingSteps {
  void (*multiply)(const StridedProduct& product);
  /// The same, where each value of both factors is a word of two bf16 values, and both of their products are added.
  void (*multiply_pairs)(const StridedProduct& product);
  /// words[i] = {values[2 i], values[2 i + 1]}, for an even `count` of values.
  void (*pair_neighbours)(const float* values, std::size_t count, float* words);
  /// words[i] = {first[i], second[i]}. A null `second` stands for zeros.
  void (*pair_across)(const float* first, const float* second, std::size_t count, float* words);

  /// Adds each channel's sums of x - pivot and of its square to `sums` [2, channels].
  void (*add_moments)(Extent extent, const float* x, const float* pivot, double* sums);
  /// output = activation(norm(x)) + residual, which may be null.
  void (*activate)(Extent extent, const float* x, const Scaling& norm, Activation activation, const float* residual,
                   float* output);
  /// From the `gradient` of activation(norm(x)), writes g, that of norm(x), and adds each channel's sums of g and of
  /// g * (x - mean) to `sums` [2, channels]. For SiLU, also writes its values to `activated`, unless that is null.
  void (*activate_backward)(Extent extent, const float* x, const Scaling& norm, Activation activation,
                            const float* gradient, float* g, double* sums, float* activated);
  /// Turns g into the gradient of x.
  void (*norm_backward)(Extent extent, const float* x, const Scaling& norm, float* g);

  /// output[window, i] = the sum over terms[i] of input[window, first] * weights[second]
  void (*filter)(Windows windows, const float* input, const Terms& terms, const float* weights, float* output);
  /// sums[i] += the sum over the windows and terms[i] of a[window, first] * b[window, second]
  void (*correlate)(Windows windows, const float* a, const Terms& terms, std::size_t b_positions, const float* b,
                    float* sums);
  /// sums[window] = the sum over its positions of a * b, or of a if `b` is null.
  void (*sum_windows)(Windows windows, const float* a, const float* b, Rows<float> sums);
  /// output[row] = input[row] * gate[window] + offset[window]. The gate and the offset may each be empty.
  void (*scale_windows)(Windows windows, const float* input, Rows<const float> gate, Rows<const float> offset,
                        Rows<float> output);
};

/// For the instruction set in use.
const TrainingSteps& training_steps();

}  // namespace neume::cpu
