#include <vector>

#include "kernels/shapes.h"
#include "kernels/training_parts_cpu.h"

namespace neume {

void run_layer(const Normalisation& layer, Pass pass, const Workers& workers) {
  const std::size_t channels = layer.norm.channels();
  const std::size_t size = layer.input.values.size();
  cpu::check_norm(layer.norm, channels, pass);
  const std::size_t rows = count_rows("normalisation: input", size, channels);
  if (rows == 0) fail("normalisation: the batch is empty");
  cpu::check_weights("normalisation: input", layer.input, size, pass);
  cpu::check_output("normalisation: output", layer.output, size, pass);
  if (!layer.residual.empty()) check_size("normalisation: residual", layer.residual.size(), size);

  // Each worker's share of the rows has sums of its own, which are then added in order.
  std::vector<double> sums(workers.count * 2 * channels);
  const auto for_each_share = [&](const auto& body) {
    workers.parallel_for(workers.count, [&](std::size_t share, int) {
      const std::size_t first = rows * share / workers.count;
      body(cpu::Extent{rows * (share + 1) / workers.count - first, channels}, first * channels,
           &sums[share * 2 * channels]);
    });
  };
  const auto total = [&] {
    for (std::size_t i = 2 * channels; i < sums.size(); ++i) sums[i % (2 * channels)] += sums[i];
    return sums.data();
  };

  const cpu::TrainingSteps& steps = cpu::training_steps();
  const cpu::NormSlice norm(layer.norm, 0, {rows, channels});
  const cpu::Scaling scaling = norm.scaling();
  const float* x = layer.input.values.data();
  if (pass == Pass::kForward) {
    if (!layer.norm.frozen) {
      for_each_share(
          [&](cpu::Extent extent, std::size_t at, double* own) { steps.add_moments(extent, x + at, x, own); });
    }
    norm.fit(x, total());
    for_each_share([&](cpu::Extent extent, std::size_t at, double*) {
      const float* residual = layer.residual.empty() ? nullptr : layer.residual.data() + at;
      steps.activate(extent, x + at, scaling, layer.activation, residual, layer.output.values.data() + at);
    });
    return;
  }
  float* g = layer.input.gradient.data();
  for_each_share([&](cpu::Extent extent, std::size_t at, double* own) {
    steps.activate_backward(extent, x + at, scaling, layer.activation, layer.output.gradient.data() + at, g + at, own,
                            nullptr);
  });
  norm.fit_backward(total());
  for_each_share(
      [&](cpu::Extent extent, std::size_t at, double*) { steps.norm_backward(extent, x + at, scaling, g + at); });
}

}  // namespace neume
