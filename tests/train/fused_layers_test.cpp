#include "models/fused_layers.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>

#include <map>

#include "base/grid.h"
#include "kernels/windows.h"
#include "models/network.h"
#include "models/plane_layers.h"
#include "models/separator.h"
#include "tests/kernels/backends.h"
#include "tests/support/torch_gpu_test.h"

namespace neume {
namespace {

using Results = std::map<std::string, torch::Tensor>;

/// A module, with an input that needs its gradient too if `requires_grad`.
struct Trial {
  std::shared_ptr<torch::nn::Module> module;
  torch::Tensor input;
  std::function<torch::Tensor(const torch::Tensor&)> forward;
};

/// The output, the gradients and the running statistics after one step of a trial made from `seed`.
Results step_of(const std::function<Trial()>& make, int seed, int threads, bool frozen,
                torch::Device device = torch::kCPU) {
  const int threads_before = at::get_num_threads();
  at::set_num_threads(threads);
  torch::manual_seed(seed);
  const Trial trial = make();
  for (const auto& module : trial.module->modules()) {
    if (auto* norm = module->as<torch::nn::BatchNorm2d>()) {
      const torch::NoGradGuard no_gradients;
      norm->weight.uniform_(0.5, 1.5);
      norm->bias.uniform_(-0.5, 0.5);
      norm->running_mean.uniform_(-0.2, 0.2);
      norm->running_var.uniform_(0.1, 0.5);
      norm->train(!frozen);
    }
  }
  trial.module->to(device);
  const torch::Tensor output = trial.forward(trial.input.to(device));
  auto wanted = trial.module->named_parameters();
  if (trial.input.requires_grad()) wanted.insert("input", trial.input);
  const auto gradients = torch::autograd::grad({output}, wanted.values(), {torch::randn(output.sizes()).to(device)});
  Results results{{"output", output.detach()}};
  for (std::size_t i = 0; i < wanted.size(); ++i) results["gradient of " + wanted[i].key()] = gradients[i];
  for (const auto& buffer : trial.module->named_buffers()) results[buffer.key()] = buffer.value().to(torch::kFloat);
  for (auto& [name, result] : results) result = result.cpu();
  at::set_num_threads(threads_before);
  return results;
}

/// Passes if each of `fused` is within a relative L2 error of `tolerance`.
testing::AssertionResult results_agree(const Results& fused, const Results& plain, double tolerance) {
  const auto size_of = [](const torch::Tensor& tensor) { return tensor.norm().item<double>(); };
  for (const auto& [name, expected] : plain) {
    // A bias whose effect the next norm removes has a gradient of rounding errors alone.
    const auto weight = name.ends_with(".bias") ? plain.find(name.substr(0, name.size() - 4) + "weight") : plain.end();
    const double size = std::max(size_of(expected), weight == plain.end() ? 0 : size_of(weight->second));
    const double error = size_of(fused.at(name) - expected);
    if (!(error <= tolerance * size)) return testing::AssertionFailure() << name << " is out by " << error / size;
  }
  return testing::AssertionSuccess();
}

/// Holds each instruction set to LibTorch's own layers, with batch norm training and frozen. Rounding can put a value
/// on the other side of a ReLU's kink, which changes all gradients behind it, so such a network gets several `seeds`.
void expect_as_plain(const std::function<Trial()>& make, double tolerance, int seeds = 1) {
  for (const bool frozen : {false, true}) {
    std::map<int, Results> plain;
    for (const std::string& instructions : instruction_sets()) {
      force_instruction_set(instructions);
      auto agreement = testing::AssertionFailure();
      for (int seed = 1; seed <= seeds && !agreement; ++seed) {
        if (!plain.contains(seed)) {
          const PlainLayers plain_layers;
          plain[seed] = step_of(make, seed, 1, frozen);
        }
        agreement = results_agree(step_of(make, seed, frozen ? 1 : 3, frozen), plain[seed], tolerance);
      }
      EXPECT_TRUE(agreement) << instructions << (frozen ? ", frozen" : "");
    }
    force_instruction_set(instruction_sets().front());
  }
}

Trial network_trial(const std::string& architecture, Head head, std::int64_t clips, std::int64_t frames) {
  Checkpoint checkpoint{.architecture = architecture, .head = head};
  const auto network = make_network(checkpoint);
  return {network, torch::rand({clips, frames, kBins}), [=](const torch::Tensor& frames_BTF) {
            const Prediction prediction = network->forward(frames_BTF);
            if (head != Head::kCurve) return prediction.outputs_BTK;
            return torch::cat({prediction.outputs_BTK.narrow(2, 0, 2), prediction.log_salience_BTF}, 2);
          }};
}

// 11 windows leave a partial group at each step.
Trial efficientnet_trial() { return network_trial("efficientnet", Head::kPaper, 11, kWindowFrames); }
Trial harmonic_trial() { return network_trial("harmonic", Head::kCurve, 2, 19); }

Trial separator_trial() {
  Checkpoint checkpoint{.architecture = "separator", .hyperparameters = {{"channels", {8, 16, 24}}, {"width", {40}}}};
  const auto network = make_mask_network(checkpoint);
  return {network, torch::rand({2, 10, kMaskBins}),
          [=](const torch::Tensor& power) { return network->forward(power); }};
}

TEST(FusedLayers, NormaliseAsLibTorchDoes) {
  for (const Activation activation : {Activation::kNone, Activation::kRelu, Activation::kSilu}) {
    for (const std::int64_t channels : {8, 40}) {
      const auto make = [=] {
        torch::nn::BatchNorm2d norm(channels);
        const auto forward = [=](const torch::Tensor& maps) mutable {
          return normalise(maps, norm, activation, channels == 8 ? torch::Tensor() : maps);
        };
        return Trial{norm.ptr(), (2 * torch::randn({3, channels, 37, 7}) + 3).requires_grad_(), forward};
      };
      expect_as_plain(make, 1e-5);
    }
  }
}

TEST(FusedLayers, FindASmallVarianceAroundALargeMean) {
  torch::manual_seed(1);
  torch::nn::BatchNorm2d norm(torch::nn::BatchNorm2dOptions(8).momentum(std::nullopt));
  const torch::Tensor maps = torch::randn({4, 8, 100, 10}) + 1e4;
  normalise(maps, norm, Activation::kNone);
  EXPECT_TRUE(norm->running_var.allclose(maps.to(torch::kDouble).var({0, 2, 3}).to(torch::kFloat), 1e-4));
}

TEST(FusedLayers, ConvolveAsLibTorchDoes) {
  struct Shape {
    std::int64_t inputs, outputs, bins, frame_taps, bin_taps, dilation, past;
  };
  for (const Shape shape :
       {Shape{16, 16, 23, 3, 3, 2, 2}, Shape{8, 24, 2, 3, 7, 1, 2}, Shape{40, 8, 1, 3, 1, 64, 64},
        Shape{24, 16, 5, 3, 1, 4, 8}, Shape{16, 32, 9, 1, 5, 1, 0},
        // These take Winograd's way, in floats.
        Shape{16, 32, 12, 3, 3, 2, 2}, Shape{32, 16, 4, 3, 3, 30, 55}, Shape{16, 16, 8, 1, 3, 1, 0}}) {
    const auto make = [=] {
      torch::nn::Conv2d layer(torch::nn::Conv2dOptions(shape.inputs, shape.outputs, {shape.frame_taps, shape.bin_taps})
                                  .dilation({shape.dilation, 1})
                                  .padding(torch::ExpandingArray<2>({shape.past, shape.bin_taps / 2}))
                                  .bias(false));
      return Trial{layer.ptr(), torch::randn({4, shape.inputs, 47, shape.bins}).requires_grad_(),
                   [=](const torch::Tensor& maps) mutable { return convolve_maps(maps, layer); }};
    };
    expect_as_plain(make, 1e-5);
    const MixedPrecision precision(torch::kBFloat16);
    expect_as_plain(make, 5e-3);
  }
}

TEST(FusedLayers, TrainEfficientNetAsLibTorchDoes) { expect_as_plain(efficientnet_trial, 3e-4); }
TEST(FusedLayers, TrainHarmonicAsLibTorchDoes) { expect_as_plain(harmonic_trial, 1e-4, 3); }
TEST(FusedLayers, TrainTheSeparatorAsLibTorchDoes) { expect_as_plain(separator_trial, 1e-4, 3); }

TEST(FusedLayers, RepeatBitForBitOnSeveralThreads) {
  for (const auto make : {efficientnet_trial, harmonic_trial, separator_trial}) {
    const Results again = step_of(make, 1, 3, false);
    for (const auto& [name, first] : step_of(make, 1, 3, false)) EXPECT_TRUE(first.equal(again.at(name))) << name;
  }
}

using CudaLayers = TorchGpuTest;

void expect_as_on_the_cpu(const std::function<Trial()>& make, double tolerance) {
  for (const bool frozen : {false, true}) {
    EXPECT_TRUE(results_agree(step_of(make, 1, 1, frozen, torch::kCUDA), step_of(make, 1, 1, frozen), tolerance))
        << frozen;
  }
}

TEST_F(CudaLayers, NormaliseAsOnTheCpu) {
  for (const Activation activation : {Activation::kNone, Activation::kRelu, Activation::kSilu}) {
    for (const std::int64_t width : {1, 7, 400}) {
      const auto make = [=] {
        torch::nn::BatchNorm2d norm(8);
        const auto forward = [=](const torch::Tensor& maps) mutable {
          const torch::Tensor residual = width == 7 ? torch::Tensor() : maps;
          return maps.is_cuda() ? normalise_planes(maps, norm, activation, residual)
                                : normalise(maps, norm, activation, residual);
        };
        return Trial{norm.ptr(), (2 * torch::randn({3, 8, 9, width}) + 30).requires_grad_(), forward};
      };
      expect_as_on_the_cpu(make, 1e-4);
    }
  }
}

// 130 windows are more than the threads of a block take at once.
TEST_F(CudaLayers, TrainEfficientNetAsOnTheCpu) {
  expect_as_on_the_cpu(efficientnet_trial, 3e-4);
  expect_as_on_the_cpu([] { return network_trial("efficientnet", Head::kPaper, 130, kWindowFrames); }, 3e-4);
}

TEST_F(CudaLayers, RepeatBitForBit) {
  const Results again = step_of(efficientnet_trial, 1, 1, false, torch::kCUDA);
  for (const auto& [name, first] : step_of(efficientnet_trial, 1, 1, false, torch::kCUDA))
    EXPECT_TRUE(first.equal(again.at(name))) << name;
}

TEST(FusedLayers, AreLeftOutOfInference) {
  const torch::Tensor maps = torch::zeros({1});
  EXPECT_TRUE(trains_fused(maps));
  {
    const PlainLayers plain_layers;
    EXPECT_FALSE(trains_fused(maps));
  }
  const c10::InferenceMode inference;
  EXPECT_FALSE(trains_fused(maps));
}

}  // namespace
}  // namespace neume
