#pragma once

#include "kernels/harmonic_layers.h"

namespace neume::cpu {

void stack_harmonics(std::span<const float> frames, const StackOptions& options, std::span<float> spectrum,
                     std::span<float> stack, const Device& device);
std::unique_ptr<Convolution> make_convolution(const ConvolutionWeights& weights, const Device& device);
void find_pitch(std::span<const float> features, std::span<const float> readout, int bins, std::span<float> salience,
                std::span<float> pitch, const Device& device);
void follow_pitch(std::span<const float> features, std::span<const float> stack, std::span<const float> salience,
                  std::span<const float> pitch, const FollowOptions& options, std::span<float> followed,
                  const Device& device);
void join_outputs(std::span<const float> logits, std::span<const float> pitch, std::span<float> outputs);

}  // namespace neume::cpu
