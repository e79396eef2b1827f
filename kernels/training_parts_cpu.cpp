#include "kernels/training_parts_cpu.h"

#include <algorithm>
#include <cmath>

#include "kernels/shapes.h"

namespace neume::cpu {

void pack_panel(Factor from, std::size_t columns, std::size_t depth, float* panel) {
  for (std::size_t k = 0; k < depth; ++k, panel += kPanel) {
    const float* row = from.data + k * from.along;
    if (from.across == 1 && columns == kPanel) {
      std::copy_n(row, kPanel, panel);
    } else {
      for (std::size_t column = 0; column < columns; ++column) panel[column] = row[column * from.across];
    }
  }
}

void check_input(std::string_view what, const Operand& operand, std::size_t size) {
  check_weights(what, operand, size, operand.gradient.empty() ? Pass::kForward : Pass::kBackward);
}

void check_weights(std::string_view what, const Operand& operand, std::size_t size, Pass pass) {
  check_size(what, operand.values.size(), size);
  check_output(what, operand, size, pass);
}

void check_output(std::string_view what, const Operand& operand, std::size_t size, Pass pass) {
  check_size(what, (pass == Pass::kForward ? operand.values : operand.gradient).size(), size);
}

void check_norm(const BatchNorm& norm, std::size_t channels, Pass pass) {
  check_channels("batch norm", static_cast<int>(channels), kTrainedChannelMultiple);
  check_weights("batch norm: weight", norm.weight, channels, pass);
  check_weights("batch norm: bias", norm.bias, channels, pass);
  check_size("batch norm: running_mean", norm.running_mean.size(), channels);
  check_size("batch norm: running_variance", norm.running_variance.size(), channels);
  check_size("batch norm: kept", norm.kept.size(), BatchNorm::kKeptPerChannel * channels);
}

void NormSlice::fit(const float* pivot, const double* sums) const {
  const auto rows = static_cast<double>(extent_.rows);
  for (std::size_t i = 0; i < extent_.channels; ++i) {
    float& running_mean = norm_.running_mean[first_ + i];
    float& running_variance = norm_.running_variance[first_ + i];
    double mean = running_mean;
    double variance = running_variance;
    if (!norm_.frozen) {
      const double shift = sums[i] / rows;
      mean = pivot[i] + shift;
      variance = std::max(sums[extent_.channels + i] / rows - shift * shift, 0.0);
      running_mean += norm_.momentum * (mean - running_mean);
      running_variance += norm_.momentum * (variance * rows / std::max(rows - 1, 1.0) - running_variance);
    }
    kept(kMean)[i] = mean;
    kept(kInverseDeviation)[i] = 1 / std::sqrt(variance + norm_.epsilon);
    kept(kScale)[i] = norm_.weight.values[first_ + i] * kept(kInverseDeviation)[i];
  }
}

void NormSlice::fit_backward(const double* sums) const {
  const double share = norm_.frozen ? 0 : 1 / static_cast<double>(extent_.rows);
  for (std::size_t i = 0; i < extent_.channels; ++i) {
    const double inverse_deviation = kept(kInverseDeviation)[i];
    const double weight_gradient = sums[extent_.channels + i] * inverse_deviation;
    norm_.weight.gradient[first_ + i] = weight_gradient;
    norm_.bias.gradient[first_ + i] = sums[i];
    kept(kSlope)[i] = -share * kept(kScale)[i] * weight_gradient * inverse_deviation;
    kept(kOffset)[i] = -share * kept(kScale)[i] * sums[i];
  }
}

}  // namespace neume::cpu
