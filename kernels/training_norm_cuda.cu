#include "kernels/plane_math_cuda.h"
#include "kernels/training_planes_cuda.h"

namespace neume::cuda {
namespace {

struct Arguments {
  NormArrays norm;
  Activation activation;
  int rows;
  float *input, *residual, *output, *input_gradient, *output_gradient;
};

__device__ float activate(Activation activation, float x) {
  if (activation == Activation::kSilu) return silu(x);
  return activation == Activation::kRelu && x < 0 ? 0 : x;
}

__device__ float slope(Activation activation, float x) {
  if (activation == Activation::kSilu) return silu_slope(x);
  return activation == Activation::kRelu && x <= 0 ? 0 : 1;
}

template <int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) normalise(const __grid_constant__ Arguments a) {
  const auto* input = own_plane<kWidth>(a.input, a.rows);
  auto* output = own_plane<kWidth>(a.output, a.rows);
  const bool adds = a.residual != nullptr;
  const PlaneNorm norm(a.norm, input, a.rows);
  for_each_row(a.rows, input, adds ? own_plane<kWidth>(a.residual, a.rows) : input,
               [&](int row, const Row<kWidth>& values, const Row<kWidth>& residual) {
                 output[row] = row_from<kWidth>(
                     [&](int x) { return activate(a.activation, norm(values.at[x])) + (adds ? residual.at[x] : 0); });
               });
}

template <int kWidth>
__global__ void __launch_bounds__(kMaxPlaneThreads, 1) normalise_backward(const __grid_constant__ Arguments a) {
  const auto* input = own_plane<kWidth>(a.input, a.rows);
  auto* gradient = own_plane<kWidth>(a.input_gradient, a.rows);
  PlaneNorm norm(a.norm);
  for_each_row(a.rows, input, own_plane<kWidth>(a.output_gradient, a.rows),
               [&](int row, const Row<kWidth>& values, const Row<kWidth>& of_output) {
                 gradient[row] = row_from<kWidth>([&](int x) {
                   return norm.note_gradient(values.at[x], of_output.at[x] * slope(a.activation, norm(values.at[x])));
                 });
               });
  norm.finish_backward(input, gradient, a.rows);
}

}  // namespace

void run_layer(const Normalisation& layer, Pass pass, const Device& device) {
  const std::size_t channels = layer.norm.channels(), values = layer.input.values.size() / channels;
  Arguments a{.norm = NormArrays(layer.norm),
              .activation = layer.activation,
              .input = layer.input.values.data(),
              .residual = const_cast<float*>(layer.residual.data()),
              .output = layer.output.values.data(),
              .input_gradient = layer.input.gradient.data(),
              .output_gradient = layer.output.gradient.data()};
  bool in_fours = values % 4 == 0;
  for (const float* array : {a.input, a.residual, a.output, a.input_gradient, a.output_gradient}) {
    in_fours &= reinterpret_cast<std::uintptr_t>(array) % alignof(Row<4>) == 0;
  }
  a.rows = static_cast<int>(in_fours ? values / 4 : values);
  const auto forward = in_fours ? normalise<4> : normalise<1>;
  const auto backward = in_fours ? normalise_backward<4> : normalise_backward<1>;
  launch(device, pass == Pass::kForward ? forward : backward, block_each_plane(device, channels, a.rows), a);
}

}  // namespace neume::cuda
