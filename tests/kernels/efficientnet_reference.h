#pragma once

#include <cmath>
#include <vector>

#include "kernels/efficientnet_layers.h"

/// The EfficientNet layers as plain loops over one window.
namespace neume::reference {

struct Map {
  MapShape shape;
  std::vector<float> values;
};

inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

inline Map silu(Map map) {
  for (float& value : map.values) value *= sigmoid(value);
  return map;
}

inline Map apply(const Pointwise& layer, const Map& input) {
  Map output{{input.shape.height, input.shape.width, layer.outputs}};
  for (int position = 0; position < input.shape.height * input.shape.width; ++position) {
    for (int out = 0; out < layer.outputs; ++out) {
      double sum = layer.bias[out];
      for (int in = 0; in < layer.inputs; ++in) {
        sum += layer.weights[out * layer.inputs + in] * input.values[position * layer.inputs + in];
      }
      output.values.push_back(static_cast<float>(sum));
    }
  }
  return output;
}

/// An input of one channel feeds every filter.
inline Map apply(const Spatial& layer, const Map& input) {
  const auto [height, width, channels] = input.shape;
  Map output{layer.output(input.shape)};
  for (int y = 0; y < output.shape.height; ++y) {
    for (int x = 0; x < output.shape.width; ++x) {
      for (int channel = 0; channel < layer.channels; ++channel) {
        double sum = layer.bias[channel];
        for (int tap = 0; tap < layer.size * layer.size; ++tap) {
          const int from_y = y * layer.stride + tap / layer.size - layer.size / 2;
          const int from_x = x * layer.stride + tap % layer.size - layer.size / 2;
          if (from_y < 0 || from_y >= height || from_x < 0 || from_x >= width) continue;
          sum += layer.weights[channel * layer.size * layer.size + tap] *
                 input.values[(from_y * width + from_x) * channels + channel % channels];
        }
        output.values.push_back(static_cast<float>(sum));
      }
    }
  }
  return output;
}

inline Map mean(const Map& input) {
  const auto [height, width, channels] = input.shape;
  Map output{{1, 1, channels}, std::vector<float>(channels)};
  for (std::size_t i = 0; i < input.values.size(); ++i) {
    output.values[i % channels] += input.values[i] / static_cast<float>(height * width);
  }
  return output;
}

inline Map apply(const InvertedResidual& block, const Map& input) {
  Map hidden = silu(apply(block.depthwise, block.expand.outputs == 0 ? input : silu(apply(block.expand, input))));
  const Map gates = apply(block.excite, silu(apply(block.squeeze, mean(hidden))));
  for (std::size_t i = 0; i < hidden.values.size(); ++i)
    hidden.values[i] *= sigmoid(gates.values[i % gates.values.size()]);
  Map output = apply(block.project, hidden);
  if (output.shape.height == input.shape.height && output.shape.width == input.shape.width &&
      output.shape.channels == input.shape.channels) {
    for (std::size_t i = 0; i < output.values.size(); ++i) output.values[i] += input.values[i];
  }
  return output;
}

}  // namespace neume::reference
