#include "kernels/efficientnet_layers.h"

#include <array>

#include "base/grid.h"
#include "kernels/blocks.h"
#include "kernels/windows.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/efficientnet_reference.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using reference::Map;

struct BlockShape {
  int expansion, size, stride, outputs;
};

/// Every different block of EfficientNet-b0, in an order in which each feeds the next.
constexpr std::array<BlockShape, 12> kB0Blocks{{{1, 3, 1, 16},
                                                {6, 3, 2, 24},
                                                {6, 3, 1, 24},
                                                {6, 5, 2, 40},
                                                {6, 5, 1, 40},
                                                {6, 3, 2, 80},
                                                {6, 3, 1, 80},
                                                {6, 5, 1, 112},
                                                {6, 5, 1, 112},
                                                {6, 5, 2, 192},
                                                {6, 5, 1, 192},
                                                {6, 3, 1, 320}}};

/// More than one group of windows on either device, with some left over.
constexpr std::size_t kWindows = 19;

std::vector<float> joined(std::span<const Map> maps) {
  std::vector<float> values;
  for (const Map& map : maps) values.insert(values.end(), map.values.begin(), map.values.end());
  return values;
}

std::vector<Map> windows_of(std::span<const float> frames) {
  std::vector<Map> windows(frames.size() / kBins - kWindowFrames + 1, {{kBins, kWindowFrames, 1}});
  for (std::size_t window = 0; window < windows.size(); ++window) {
    for (int i = 0; i < kBins * kWindowFrames; ++i) {
      windows[window].values.push_back(frames[(window + i % kWindowFrames) * kBins + i / kWindowFrames]);
    }
  }
  return windows;
}

/// Maps between layers are in the device's own format, so each is also seen through a classifier of its own.
struct Stage {
  InvertedResidual block;  ///< Empty for the stem.
  Pointwise head, classifier;
  MapShape shape;
  std::vector<float> maps, logits;
};

struct Network {
  std::vector<float> frames;
  Spatial stem;
  std::vector<Stage> stages;
};

class EfficientNetLayersTest : public BackendTest {
 protected:
  Pointwise pointwise(int inputs, int outputs) {
    return {inputs, outputs, filters(outputs, inputs), uniform(outputs, -0.3F, 0.3F)};
  }

  Spatial spatial(int channels, int size, int stride) {
    return {channels, size, stride, uniform(channels * size * size), uniform(channels, -0.3F, 0.3F)};
  }

  InvertedResidual block(int inputs, BlockShape shape) {
    const int channels = inputs * shape.expansion;
    return {shape.expansion == 1 ? Pointwise{} : pointwise(inputs, channels),
            spatial(channels, shape.size, shape.stride), pointwise(channels, inputs / 4),
            pointwise(inputs / 4, channels), pointwise(channels, shape.outputs)};
  }

  Network random_b0() {
    Network network{uniform((kWindows + kWindowFrames - 1) * kBins, 0, 2), spatial(32, 3, 2)};
    // Rows differ in level, so that one window cannot pass for another.
    for (std::size_t i = 0; i < network.frames.size(); ++i)
      network.frames[i] *= static_cast<float>(i / kBins % 7) / 4;  // NOLINT(bugprone-integer-division)
    auto maps = windows_of(network.frames);
    for (std::size_t i = 0; i <= kB0Blocks.size(); ++i) {
      Stage& stage = network.stages.emplace_back();
      if (i > 0) stage.block = block(maps[0].shape.channels, kB0Blocks[i - 1]);
      for (Map& map : maps)
        map = i > 0 ? reference::apply(stage.block, map) : silu(reference::apply(network.stem, map));
      stage.shape = maps[0].shape;
      stage.maps = joined(maps);
      stage.head = pointwise(stage.shape.channels, i == kB0Blocks.size() ? 1280 : 48);
      stage.classifier = pointwise(stage.head.outputs, i % 2 == 0 ? 18 : 20);
      auto logits = maps;
      for (Map& map : logits) map = reference::apply(stage.classifier, mean(silu(reference::apply(stage.head, map))));
      stage.logits = joined(logits);
    }
    return network;
  }

  /// The same for every back end, and slow to compute.
  const Network& b0() {
    static const Network network = random_b0();
    return network;
  }

  LayerTarget target() const { return {device(), precision(), round_up<std::size_t>(kWindows, 16)}; }

  Output run(const WindowLayer& layer, std::span<const float> input, std::size_t windows, std::size_t output_size) {
    const Output workspace = output(divide_up(layer.workspace_bytes(), sizeof(float)));
    Output result = output(output_size);
    layer.run(input.data(), result.span().data(), windows, workspace.span().data());
    workspace.read();
    return result;
  }

  void check_b0(std::size_t windows) {
    const auto of_windows = [&](std::span<const float> all) { return all.first(all.size() / kWindows * windows); };
    Output map = output(0);
    for (std::size_t i = 0; i < b0().stages.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "layer " << i);
      const Stage& stage = b0().stages[i];
      const std::size_t size = (device().is_cuda() ? target().max_windows : windows) * stage.shape.size();
      if (i == 0) {
        const auto frames = upload(std::span(b0().frames).first((windows + kWindowFrames - 1) * kBins));
        map = run(*make_stem(b0().stem, target()), frames, windows, size);
      } else {
        map = run(*make_inverted_residual(stage.block, b0().stages[i - 1].shape, target()), map.span(), windows, size);
      }
      const auto values = map.read();
      if (!device().is_cuda()) {
        EXPECT_TRUE(close_to(values, of_windows(stage.maps), tolerance(2e-5, 3e-2)));
      }
      const auto classifier = make_classifier(stage.head, stage.classifier, stage.shape, target());
      const auto logits = run(*classifier, map.span(), windows, windows * stage.classifier.outputs).read();
      ASSERT_TRUE(close_to(logits, of_windows(stage.logits), tolerance(2e-5, 1e-2)));
    }
  }
};
NEUME_TEST_ON(backends_and_precisions(), EfficientNetLayersTest);

TEST_P(EfficientNetLayersTest, MatchThePlainLoopsOnEveryBlockOfB0) { check_b0(kWindows); }

TEST_P(EfficientNetLayersTest, MatchThePlainLoopsOnOneWindow) { check_b0(1); }

/// On the CPU, maps are plain floats, so a layer can be given any.
class CpuEfficientNetLayersTest : public EfficientNetLayersTest {
 protected:
  void check_block(MapShape input, BlockShape shape, float size, double within) {
    const InvertedResidual layer = block(input.channels, shape);
    std::vector<Map> maps(14, {input});
    for (Map& map : maps) map.values = uniform(input.size(), -size, size);
    const auto inputs = joined(maps);
    for (Map& map : maps) map = reference::apply(layer, map);
    const auto expected = joined(maps);
    const Output actual = run(*make_inverted_residual(layer, input, target()), inputs, maps.size(), expected.size());
    EXPECT_TRUE(close_to(actual.read(), expected, within));
  }
};
NEUME_TEST_ON(cpu_backends(), CpuEfficientNetLayersTest);

TEST_P(CpuEfficientNetLayersTest, TakeMapsOfAnyShape) {
  for (const MapShape input : {MapShape{1, 1, 16}, MapShape{2, 7, 16}, MapShape{13, 5, 16}}) {
    for (const BlockShape shape : {BlockShape{1, 5, 1, 16}, BlockShape{5, 5, 2, 8}, BlockShape{3, 3, 2, 16}}) {
      SCOPED_TRACE(testing::Message() << input.height << "x" << input.width << ", expansion " << shape.expansion);
      check_block(input, shape, 1, 1e-5);
    }
  }
}

TEST_P(CpuEfficientNetLayersTest, TakeValuesFarBeyondTheRangeOfExp) {
  check_block({6, 1, 16}, {6, 3, 1, 24}, 3000, 1e-4);
}

TEST_P(CpuEfficientNetLayersTest, TakeAnyStem) {
  const auto frames = uniform((kWindowFrames + 1) * kBins);
  const Spatial stem = spatial(48, 5, 1);
  auto maps = windows_of(frames);
  for (Map& map : maps) map = silu(reference::apply(stem, map));
  const auto expected = joined(maps);
  EXPECT_TRUE(close_to(run(*make_stem(stem, target()), frames, maps.size(), expected.size()).read(), expected, 1e-5));
}

TEST_P(CpuEfficientNetLayersTest, RefuseShapesThatDoNotFit) {
  InvertedResidual layer = block(16, {6, 3, 1, 16});
  EXPECT_THAT([&] { make_stem(spatial(32, 4, 2), target()); }, fails_with("use size 3 or 5"));
  EXPECT_THAT([&] { make_stem(spatial(30, 3, 2), target()); }, fails_with("multiple of 16"));
  EXPECT_THAT([&] { make_inverted_residual(layer, {6, 1, 24}, target()); }, fails_with("takes 16 channels"));
  layer.project.weights.pop_back();
  EXPECT_THAT([&] { make_inverted_residual(layer, {6, 1, 16}, target()); }, fails_with("the projection holds"));
  EXPECT_THAT([&] { make_classifier(pointwise(16, 32), pointwise(48, 18), {6, 1, 16}, target()); },
              fails_with("the classifier takes 48"));
}

}  // namespace
}  // namespace neume
