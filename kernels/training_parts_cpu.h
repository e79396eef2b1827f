#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <new>
#include <string_view>

#include "kernels/blocks.h"
#include "kernels/training_steps_cpu.h"

/// What the training layers share.
namespace neume::cpu {

/// `count` uninitialised, aligned arrays of one size: usually one for each worker.
class Scratch {
 public:
  Scratch(std::size_t count, std::size_t size)
      : stride_(round_up(size + 1, kPanel)), values_(hwy::AllocateAligned<float>(count * stride_)) {
    if (!values_) throw std::bad_alloc();
  }

  float* operator[](std::size_t index) const { return values_.get() + index * stride_; }
  Rows<float> rows() const { return {values_.get(), stride_}; }

 private:
  std::size_t stride_;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

/// Copies `columns` columns, at most `kPanel`, to `panel` [depth, kPanel]. They lie `from.across` apart.
void pack_panel(Factor from, std::size_t columns, std::size_t depth, float* panel);

/// Checks the arrays of an operand that `pass` uses. An input's gradient may be empty.
void check_input(std::string_view what, const Operand& operand, std::size_t size);
void check_weights(std::string_view what, const Operand& operand, std::size_t size, Pass pass);
void check_output(std::string_view what, const Operand& operand, std::size_t size, Pass pass);
void check_norm(const BatchNorm& norm, std::size_t channels, Pass pass);

/// The arithmetic between the steps of a batch norm over `extent`, whose channels are those from `first` on.
class NormSlice {
 public:
  NormSlice(const BatchNorm& norm, std::size_t first, Extent extent) : norm_(norm), first_(first), extent_(extent) {}

  /// From the sums of `add_moments`, which a frozen norm does not read. Updates the running statistics.
  void fit(const float* pivot, const double* sums) const;
  /// From the sums of `activate_backward`. Writes the gradients of the weight and the bias.
  void fit_backward(const double* sums) const;

  /// `fit` fills in the mean and the scale, and `fit_backward` the slope and the offset.
  Scaling scaling() const {
    return {kept(kMean), kept(kScale), &norm_.bias.values[first_], kept(kSlope), kept(kOffset)};
  }

 private:
  enum Kept { kMean, kInverseDeviation, kScale, kSlope, kOffset };

  float* kept(Kept row) const { return &norm_.kept[static_cast<std::size_t>(row) * norm_.channels() + first_]; }

  const BatchNorm& norm_;
  std::size_t first_;
  Extent extent_;
};

}  // namespace neume::cpu
