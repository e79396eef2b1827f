// The two halves of an inverted residual block. A task is a panel of hidden channels or a group of windows, and no sum
// spans two tasks, so the number of workers does not change the results.

#include <algorithm>
#include <array>

#include "kernels/shapes.h"
#include "kernels/training_parts_cpu.h"

namespace neume {
namespace cpu {
namespace {

using PanelSums = std::array<double, 2 * kPanel>;

/// The rows that a weight gradient takes at a time, so that a strip of either factor stays in the first-level cache.
constexpr std::size_t kGradientRows = 96;

/// Calls `body(first, group)` for groups of at most `size` windows.
template <typename Body>
void for_each_group(Windows windows, std::size_t size, const Body& body) {
  for (std::size_t first = 0; first < windows.count; first += size) {
    body(first, Windows{std::min(size, windows.count - first), windows.positions});
  }
}

/// Calls `body(channel, worker)` for each panel. Those that run at once lie far apart, since neighbours write to
/// adjacent cache lines, which one core's prefetcher takes from the other.
template <typename Body>
void for_each_panel(std::size_t channels, const Workers& workers, const Body& body) {
  const std::size_t share = divide_up(channels / kPanel, workers.count);
  workers.parallel_for(share * workers.count, [&](std::size_t index, int worker) {
    const std::size_t channel = (index % workers.count * share + index / workers.count) * kPanel;
    if (channel < channels) body(channel, worker);
  });
}

/// output [rows, columns] = (hidden * gate) weights. `hidden` is in panels, and `gate` may be empty.
void multiply_hidden(Windows windows, std::size_t channels, const float* hidden, Rows<const float> gate, Factor weights,
                     std::size_t columns, float* output, const Workers& workers) {
  const std::size_t panel_size = channels * kPanel;
  const Scratch packed(1, divide_up(columns, kPanel) * panel_size);
  workers.parallel_for(divide_up(columns, kPanel), [&](std::size_t panel, int) {
    pack_panel({weights.data + panel * kPanel * weights.across, weights.across, weights.along},
               std::min(kPanel, columns - panel * kPanel), channels, packed[0] + panel * panel_size);
  });

  const TrainingSteps& steps = training_steps();
  const std::size_t group_size = divide_up<std::size_t>(54, windows.positions);
  const Scratch gathered(workers.count, group_size * windows.positions * channels);
  workers.parallel_for(divide_up(windows.count, group_size), [&](std::size_t index, int worker) {
    const std::size_t first = index * group_size;
    const Windows group{std::min(group_size, windows.count - first), windows.positions};
    for (std::size_t channel = 0; channel < channels; channel += kPanel) {
      steps.scale_windows(group, hidden + channel * windows.rows() + windows.at(first),
                          {gate.data == nullptr ? nullptr : gate[first] + channel, gate.stride}, {},
                          {gathered[worker] + channel, channels});
    }
    steps.multiply({.rows = group.rows(),
                    .columns = columns,
                    .depth = channels,
                    .left = {gathered[worker], channels, 1},
                    .right = {packed[0], panel_size, kPanel},
                    .output = {output + first * windows.positions * columns, columns}});
  });
}

class Expansion {
 public:
  Expansion(const FilteredExpansion& layer, std::size_t inputs, const Workers& workers)
      : layer_(layer),
        workers_(workers),
        inputs_(inputs),
        hidden_(layer.expand_norm.channels()),
        taps_(layer.size * layer.size),
        before_{layer.windows, layer.height * layer.width},
        after_{layer.windows, layer.output_height() * layer.output_width()},
        group_size_(round_up<std::size_t>(divide_up<std::size_t>(128, before_.positions), 4)),
        weights_(workers.count, (inputs + taps_) * kPanel),
        activated_(workers.count, before_.at(group_size_)) {}

  void forward() const {
    Terms of_outputs(after_.positions);
    for_each_term([&](auto input, auto output, auto tap) { of_outputs[output / kPanel].push_back({input, tap}); });
    for_each_panel(hidden_, workers_,
                   [&](std::size_t channel, int worker) { forward_panel(channel, of_outputs, worker); });
  }

  void backward() const {
    Terms of_inputs(before_.positions);
    Terms of_taps(taps_);
    for_each_term([&](auto input, auto output, auto tap) {
      of_inputs[input / kPanel].push_back({output, tap});
      of_taps[tap / kPanel].push_back({input, output});
    });
    const Scratch of_filtered(workers_.count, after_.size());
    const Scratch of_expanded(1, layer_.expanded.size());
    for_each_panel(hidden_, workers_, [&](std::size_t channel, int worker) {
      float* g = of_expanded[0] + channel * before_.rows();
      backward_to_filtered(channel, of_filtered[worker]);
      backward_to_expanded(channel, of_filtered[worker], of_inputs, of_taps, worker, g);
      find_expand_gradient(channel, g);
    });
    if (layer_.input.gradient.empty()) return;
    multiply_hidden(before_, hidden_, of_expanded[0], {}, {layer_.expand_weights.values.data(), 1, inputs_}, inputs_,
                    layer_.input.gradient.data(), workers_);
  }

 private:
  /// Calls `body(input, output, tap)` with the offsets of each product in the depthwise convolution of a panel.
  template <typename Body>
  void for_each_term(const Body& body) const {
    const auto offset = [](std::size_t index) { return static_cast<std::uint32_t>(index * kPanel); };
    for (std::size_t output = 0; output < after_.positions; ++output) {
      // Before the map's start, these wrap around to beyond its end.
      const std::size_t top = output / layer_.output_width() * layer_.stride - layer_.size / 2;
      const std::size_t left = output % layer_.output_width() * layer_.stride - layer_.size / 2;
      for (std::size_t y = 0; y < layer_.size; ++y) {
        for (std::size_t x = 0; x < layer_.size; ++x) {
          if (top + y >= layer_.height || left + x >= layer_.width) continue;
          body(offset((top + y) * layer_.width + left + x), offset(output), offset(y * layer_.size + x));
        }
      }
    }
  }

  float* expanded(std::size_t channel) const { return &layer_.expanded[channel * before_.rows()]; }
  float* filtered(std::size_t channel) const { return &layer_.filtered[channel * after_.rows()]; }
  NormSlice expand_norm(std::size_t channel) const { return {layer_.expand_norm, channel, before_.extent()}; }
  NormSlice filter_norm(std::size_t channel) const { return {layer_.filter_norm, channel, after_.extent()}; }

  /// One panel of `weights` [hidden, depth], in the worker's scratch.
  const float* packed(const Operand& weights, std::size_t depth, std::size_t channel, int worker) const {
    pack_panel({&weights.values[channel * depth], depth, 1}, kPanel, depth, weights_[worker]);
    return weights_[worker];
  }

  void forward_panel(std::size_t channel, const Terms& of_outputs, int worker) const {
    float* wide = expanded(channel);
    float* narrow = filtered(channel);
    PanelSums sums{};
    const float* weights = packed(layer_.expand_weights, inputs_, channel, worker);
    constexpr std::size_t kBlockRows = 240;
    for (std::size_t row = 0; row < before_.rows(); row += kBlockRows) {
      const std::size_t rows = std::min(kBlockRows, before_.rows() - row);
      steps_.multiply({.rows = rows,
                       .columns = kPanel,
                       .depth = inputs_,
                       .left = {&layer_.input.values[row * inputs_], inputs_, 1},
                       .right = {weights, 0, kPanel},
                       .output = {wide + row * kPanel, kPanel}});
      steps_.add_moments({rows, kPanel}, wide + row * kPanel, wide, sums.data());
    }
    expand_norm(channel).fit(wide, sums.data());

    sums = {};
    weights = packed(layer_.filter_weights, taps_, channel, worker);
    for_each_group(before_, group_size_, [&](std::size_t first, Windows group) {
      steps_.activate(group.extent(), wide + before_.at(first), expand_norm(channel).scaling(), Activation::kSilu,
                      nullptr, activated_[worker]);
      steps_.filter(group, activated_[worker], of_outputs, weights, narrow + after_.at(first));
      steps_.add_moments({group.count * after_.positions, kPanel}, narrow + after_.at(first), narrow, sums.data());
    });
    filter_norm(channel).fit(narrow, sums.data());

    for_each_group(after_, group_size_, [&](std::size_t first, Windows group) {
      float* output = &layer_.output.values[channel * after_.rows() + after_.at(first)];
      steps_.activate(group.extent(), narrow + after_.at(first), filter_norm(channel).scaling(), Activation::kSilu,
                      nullptr, output);
      steps_.sum_windows(group, output, nullptr, {&layer_.sums.values[first * hidden_ + channel], hidden_});
    });
  }

  /// Writes the gradient of the depthwise convolution's output to `g`.
  void backward_to_filtered(std::size_t channel, float* g) const {
    const NormSlice norm = filter_norm(channel);
    PanelSums sums{};
    for_each_group(after_, group_size_, [&](std::size_t first, Windows group) {
      const std::size_t at = after_.at(first);
      steps_.scale_windows(group, &layer_.output.gradient[channel * after_.rows() + at], {},
                           {&layer_.sums.gradient[first * hidden_ + channel], hidden_}, {g + at, kPanel});
      steps_.activate_backward(group.extent(), filtered(channel) + at, norm.scaling(), Activation::kSilu, g + at,
                               g + at, sums.data(), nullptr);
    });
    norm.fit_backward(sums.data());
    steps_.norm_backward(after_.extent(), filtered(channel), norm.scaling(), g);
  }

  /// Writes the gradient of the filters, and that of the first norm's output to `g`. The filters' input was not kept:
  /// the SiLU's derivative gives it again at no cost.
  void backward_to_expanded(std::size_t channel, const float* of_filtered, const Terms& of_inputs, const Terms& of_taps,
                            int worker, float* g) const {
    const NormSlice norm = expand_norm(channel);
    const float* filters = packed(layer_.filter_weights, taps_, channel, worker);
    std::vector<float> of_filters(taps_ * kPanel);
    PanelSums sums{};
    for_each_group(before_, group_size_, [&](std::size_t first, Windows group) {
      const std::size_t at = before_.at(first);
      const float* gradient = of_filtered + after_.at(first);
      steps_.filter({group.count, after_.positions}, gradient, of_inputs, filters, g + at);
      steps_.activate_backward(group.extent(), expanded(channel) + at, norm.scaling(), Activation::kSilu, g + at,
                               g + at, sums.data(), activated_[worker]);
      steps_.correlate(group, activated_[worker], of_taps, after_.positions, gradient, of_filters.data());
    });
    norm.fit_backward(sums.data());
    for (std::size_t i = 0; i < of_filters.size(); ++i) {
      layer_.filter_weights.gradient[(channel + i % kPanel) * taps_ + i / kPanel] = of_filters[i];
    }
  }

  /// Takes `g` back through the first norm, and writes the gradient of the expansion's weights.
  void find_expand_gradient(std::size_t channel, float* g) const {
    for (std::size_t row = 0; row < before_.rows(); row += kGradientRows) {
      const std::size_t rows = std::min(kGradientRows, before_.rows() - row);
      steps_.norm_backward({rows, kPanel}, expanded(channel) + row * kPanel, expand_norm(channel).scaling(),
                           g + row * kPanel);
      steps_.multiply({.rows = kPanel,
                       .columns = inputs_,
                       .depth = rows,
                       .left = {g + row * kPanel, 1, kPanel},
                       .right = {&layer_.input.values[row * inputs_], kPanel, inputs_},
                       .output = {&layer_.expand_weights.gradient[channel * inputs_], inputs_},
                       .adds = row > 0});
    }
  }

  const TrainingSteps& steps_ = training_steps();
  const FilteredExpansion& layer_;
  const Workers& workers_;
  std::size_t inputs_, hidden_, taps_;
  Windows before_, after_;  ///< The depthwise convolution.
  std::size_t group_size_;  ///< The windows that go through adjacent steps together.
  Scratch weights_, activated_;
};

void project_backward(const GatedProjection& layer, Windows windows, std::size_t channels, std::size_t outputs,
                      const Workers& workers) {
  const TrainingSteps& steps = training_steps();
  const std::size_t group_size = divide_up(kGradientRows, windows.positions);
  const Scratch weights(workers.count, outputs * kPanel);
  const Scratch gated(workers.count, windows.at(group_size));
  const Scratch of_weights(workers.count, outputs * kPanel);
  for_each_panel(channels, workers, [&](std::size_t channel, int worker) {
    pack_panel({&layer.weights.values[channel], 1, channels}, kPanel, outputs, weights[worker]);
    for_each_group(windows, group_size, [&](std::size_t first, Windows group) {
      const std::size_t at = channel * windows.rows() + windows.at(first);
      const float* hidden = &layer.hidden.values[at];
      float* g = &layer.hidden.gradient[at];
      const float* of_output = &layer.output.gradient[first * windows.positions * outputs];
      const Rows<const float> gate{&layer.gate.values[first * channels + channel], channels};
      steps.multiply({.rows = group.rows(),
                      .columns = kPanel,
                      .depth = outputs,
                      .left = {of_output, outputs, 1},
                      .right = {weights[worker], 0, kPanel},
                      .output = {g, kPanel}});
      steps.sum_windows(group, g, hidden, {&layer.gate.gradient[first * channels + channel], channels});
      steps.scale_windows(group, g, gate, {}, {g, kPanel});
      steps.scale_windows(group, hidden, gate, {}, {gated[worker], kPanel});
      steps.multiply({.rows = outputs,
                      .columns = kPanel,
                      .depth = group.rows(),
                      .left = {of_output, 1, outputs},
                      .right = {gated[worker], 0, kPanel},
                      .output = {of_weights[worker], kPanel},
                      .adds = first > 0});
    });
    steps.scale_windows({1, outputs}, of_weights[worker], {}, {}, {&layer.weights.gradient[channel], channels});
  });
}

}  // namespace
}  // namespace cpu

void run_layer(const FilteredExpansion& layer, Pass pass, const Workers& workers) {
  if (layer.size % 2 == 0 || layer.stride == 0) fail("expansion: the filters need an odd size and a stride");
  const std::size_t hidden = layer.expand_norm.channels();
  const std::size_t rows = layer.windows * layer.height * layer.width;
  const std::size_t inputs = count_rows("expansion: input", layer.input.values.size(), rows);
  const std::size_t output_size = layer.windows * layer.output_height() * layer.output_width() * hidden;
  check_channels("expansion: input", static_cast<int>(inputs), kTrainedChannelMultiple);
  check_channels("expansion: output", static_cast<int>(hidden), kPanel);
  cpu::check_input("expansion: input", layer.input, rows * inputs);
  cpu::check_weights("expansion: expand_weights", layer.expand_weights, hidden * inputs, pass);
  cpu::check_weights("expansion: filter_weights", layer.filter_weights, hidden * layer.size * layer.size, pass);
  cpu::check_norm(layer.expand_norm, hidden, pass);
  cpu::check_norm(layer.filter_norm, hidden, pass);
  check_size("expansion: expanded", layer.expanded.size(), rows * hidden);
  check_size("expansion: filtered", layer.filtered.size(), output_size);
  cpu::check_output("expansion: output", layer.output, output_size, pass);
  cpu::check_output("expansion: sums", layer.sums, layer.windows * hidden, pass);
  const cpu::Expansion expansion(layer, inputs, workers);
  pass == Pass::kForward ? expansion.forward() : expansion.backward();
}

void run_layer(const GatedProjection& layer, Pass pass, const Workers& workers) {
  const std::size_t channels = count_rows("projection: gate", layer.gate.values.size(), layer.windows);
  check_channels("projection: hidden", static_cast<int>(channels), kPanel);
  const std::size_t outputs = count_rows("projection: weights", layer.weights.values.size(), channels);
  check_channels("projection: output", static_cast<int>(outputs), kTrainedChannelMultiple);
  const cpu::Windows windows{layer.windows,
                             count_rows("projection: hidden", layer.hidden.values.size(), layer.windows * channels)};
  if (windows.positions == 0) fail("projection: the maps are empty");
  cpu::check_weights("projection: hidden", layer.hidden, windows.rows() * channels, pass);
  cpu::check_weights("projection: gate", layer.gate, windows.count * channels, pass);
  cpu::check_weights("projection: weights", layer.weights, outputs * channels, pass);
  cpu::check_output("projection: output", layer.output, windows.rows() * outputs, pass);
  if (pass == Pass::kBackward) return cpu::project_backward(layer, windows, channels, outputs, workers);
  cpu::multiply_hidden(windows, channels, layer.hidden.values.data(), {layer.gate.values.data(), channels},
                       {layer.weights.values.data(), channels, 1}, outputs, layer.output.values.data(), workers);
}

}  // namespace neume
