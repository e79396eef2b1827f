#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/engines.h"

/// The engines behind `make_fused_model`, and what they share.
namespace neume {

std::unique_ptr<FrameModel> make_efficientnet_engine(const Checkpoint& checkpoint, const ModelTarget& target);
std::unique_ptr<FrameModel> make_harmonic_engine(const Checkpoint& checkpoint, const ModelTarget& target);

inline Precision precision_of(const ModelTarget& target) {
  return target.force_fp32 ? Precision::kFloat32 : Precision::kReduced;
}

/// Folds the batch norm called `name` into `weights` [outputs, ...], of a convolution without a bias. Returns the bias.
std::vector<float> fold_batch_norm(const Checkpoint& checkpoint, const std::string& name, int outputs,
                                   std::span<float> weights);

/// Checks the arguments of `FrameModel::run`, and returns the number of output rows.
std::size_t count_output_rows(std::span<const float> frames, std::span<const float> outputs, Context context, Head head,
                              std::size_t max_rows);

}  // namespace neume
