#include "infer/fused_engines.h"

#include <algorithm>
#include <cmath>

#include "base/grid.h"
#include "kernels/shapes.h"

namespace neume {

std::vector<float> fold_batch_norm(const Checkpoint& checkpoint, const std::string& name, int outputs,
                                   std::span<float> weights) {
  constexpr double kEpsilon = 1e-5;
  const auto& gain = checkpoint.weight(name + ".weight", {outputs}).values;
  const auto& mean = checkpoint.weight(name + ".running_mean", {outputs}).values;
  const auto& variance = checkpoint.weight(name + ".running_var", {outputs}).values;
  std::vector<float> bias = checkpoint.weight(name + ".bias", {outputs}).values;
  const std::size_t filter_size = weights.size() / outputs;
  for (int output = 0; output < outputs; ++output) {
    if (variance[output] < 0) fail("the checkpoint is damaged: {}.running_var is negative", name);
    const auto scale = static_cast<float>(gain[output] / std::sqrt(variance[output] + kEpsilon));
    for (float& weight : weights.subspan(output * filter_size, filter_size)) weight *= scale;
    bias[output] -= mean[output] * scale;
  }
  return bias;
}

std::size_t count_output_rows(std::span<const float> frames, std::span<const float> outputs, Context context, Head head,
                              std::size_t max_rows) {
  const std::size_t rows = count_rows("FrameModel: frames", frames.size(), kBins);
  if (rows > max_rows) fail("FrameModel: {} rows were given, but it was built for {}", rows, max_rows);
  const std::size_t output_rows = rows - std::min<std::size_t>(rows, context.total());
  check_size("FrameModel: outputs", outputs.size(), output_rows * output_count(head));
  return output_rows;
}

}  // namespace neume
