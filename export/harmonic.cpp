// From "frames" [batch, length, kBins] to "outputs" [batch, length, 4], with the running level and the zeros past
// either end included. infer/harmonic_plan.h draws the network. Maps are [batch, channels, frames, bins].

#include <cmath>
#include <numeric>

#include "base/grid.h"
#include "export/networks.h"
#include "infer/fused_engines.h"
#include "infer/harmonic_plan.h"
#include "kernels/level.h"

namespace neume {
namespace {

class HarmonicDrawing {
 public:
  using Value = OnnxGraph::Value;
  using Integers = OnnxGraph::Integers;

  HarmonicDrawing(OnnxGraph& graph, const Checkpoint& checkpoint)
      : graph_(graph), checkpoint_(checkpoint), plan_(checkpoint.hyperparameters) {}

  Value outputs(const Value& frames_BTF) {
    Value frames = graph_.apply("Unsqueeze", {frames_BTF, graph_.integers({kChannelAxis})});
    if (checkpoint_.level == Level::kRunning) frames = level(frames);
    const auto [past, future] = plan_.context;
    const Value spectrum = pad(compress(pad(frames, kFrameAxis, past, future)), kBinAxis, 0, kSpectrumChannels - kBins);
    const Value stack = stack_partials(spectrum);

    Value features = layer(plan_.pitch_layers.front(), stack);
    for (const auto& plan : std::span(plan_.pitch_layers).subspan(1)) features = add(features, layer(plan, features));
    const Value scores = graph_.apply("Conv", {features, filters("readout.weight")});
    const Value salience = graph_.apply("Softmax", {scores}, {{"axis", kBinAxis}});
    const Pitch pitch = pitch_of(salience);

    Value state = add(layer(plan_.from_pitch, follow(features, stack, salience, pitch)),
                      layer(plan_.from_spectrum, bins_as_channels(spectrum)));
    for (const auto& plan : plan_.time_layers) state = add(state, layer(plan, state));
    const auto logits = [&](const std::string& name) {
      const Value bias = graph_.floats(checkpoint_.weight(name + ".bias"));
      return graph_.apply("Conv", {state, filters(name + ".weight"), bias});
    };
    const Value joined = graph_.join({logits("output"), pitch.bin, pitch.confidence, logits("emphasis")}, kChannelAxis);
    const Value all = pad(joined, kFrameAxis, -past, -future);
    return graph_.transpose(graph_.apply("Squeeze", {all, graph_.integers({kBinAxis})}), {0, 2, 1});
  }

 private:
  static constexpr int kChannelAxis = 1, kFrameAxis = 2, kBinAxis = 3;

  struct Pitch {
    Value bin, confidence;
  };

  Value level(const Value& frames) {
    const Value peaks = graph_.apply("ReduceMax", {frames}, {{"axes", Integers{kBinAxis}}});
    const Value running = graph_.apply("MaxPool", {pad(peaks, kFrameAxis, kLevelPastFrames, 0)},
                                       {{"kernel_shape", Integers{kLevelPastFrames + 1, 1}}});
    return divide(frames, graph_.apply("Max", {running, graph_.scalar(kLevelFloor)}));
  }

  Value compress(const Value& frames) {
    const float compression = plan_.stack.compression;
    const Value raised = add(multiply(frames, graph_.scalar(compression)), graph_.scalar(1));
    return divide(graph_.apply("Log", {raised}), graph_.scalar(std::log1p(compression)));
  }

  /// Bin `kBins` of the spectrum is zero. The last channel reads it, and then gets the bins' heights.
  Value stack_partials(const Value& spectrum) {
    const int bins = plan_.stack.bins;
    Integers sources;
    Array heights{{kStackChannels, 1, bins}};
    for (const int shift : plan_.stack.shifts) {
      for (int bin = 0; bin < bins; ++bin) sources.push_back(bin + shift < 0 ? kBins : std::min(bin + shift, kBins));
    }
    heights.values.resize(sources.size());
    for (int bin = 0; bin < bins; ++bin) heights.values.push_back(static_cast<float>(bin) / static_cast<float>(bins));
    sources.resize(heights.values.size(), kBins);
    const Value gathered = graph_.apply("Gather", {spectrum, graph_.integers(sources)}, {{"axis", kBinAxis}});
    const Value stack_BTCF = reshape(graph_.transpose(gathered, kSwapFrames), {0, 0, kStackChannels, bins});
    return add(graph_.transpose(stack_BTCF, kSwapFrames), graph_.floats(heights));
  }

  Value layer(const HarmonicLayer& plan, const Value& maps) {
    Array weights = checkpoint_.weight(plan.name + ".conv.weight");
    const Array bias{{plan.outputs}, fold_batch_norm(checkpoint_, plan.name + ".bn", plan.outputs, weights.values)};
    const auto& rows = plan.row_offsets;
    const int side = plan.bin_taps / 2;
    return graph_.apply("Relu", {graph_.apply("Conv", {maps, graph_.floats(weights), graph_.floats(bias)},
                                              {{"dilations", Integers{rows.size() > 1 ? rows[1] - rows[0] : 1, 1}},
                                               {"pads", Integers{-rows.front(), side, rows.back(), side}}})});
  }

  Pitch pitch_of(const Value& salience) {
    Array numbers{{plan_.stack.bins}, std::vector<float>(plan_.stack.bins)};
    std::iota(numbers.values.begin(), numbers.values.end(), 0.0F);
    const Value best = graph_.to_float(graph_.apply("ArgMax", {salience}, {{"axis", kBinAxis}}));
    const Value offset = graph_.apply("Sub", {graph_.floats(numbers), best});
    const Value is_near = graph_.apply("LessOrEqual", {graph_.apply("Abs", {offset}), graph_.scalar(kPitchRadiusBins)});
    const Value near = multiply(salience, graph_.to_float(is_near));
    const Value confidence = sum_bins(near);
    return {add(best, divide(sum_bins(multiply(near, offset)), confidence)), confidence};
  }

  Value follow(const Value& features, const Value& stack, const Value& salience, const Pitch& pitch) {
    std::vector<Value> around;
    around.reserve(plan_.follow.pool_offsets.size());
    for (const int offset : plan_.follow.pool_offsets) around.push_back(neighbour(salience, offset));
    const Value weights_BTKF = graph_.transpose(graph_.join(around, kChannelAxis), kSwapFrames);
    const Value maps_BTFC = graph_.transpose(graph_.join({features, stack}, kChannelAxis), {0, 2, 3, 1});
    const Value pooled_BTC1 =
        reshape(graph_.apply("MatMul", {weights_BTKF, maps_BTFC}), {0, 0, plan_.follow.outputs() - kMotionChannels, 1});

    const Value height = divide(pitch.bin, graph_.scalar(static_cast<float>(plan_.stack.bins)));
    std::vector<Value> motion{height, pitch.confidence};
    for (const int offset : plan_.follow.motion_offsets) {
      const Value step = graph_.apply("Sub", {neighbour(pitch.bin, offset), pitch.bin});
      const Value size = graph_.apply("Abs", {step});
      motion.push_back(divide(step, add(size, graph_.scalar(1))));
      motion.push_back(divide(size, add(size, graph_.scalar(4))));
    }
    const int unused = kMotionChannels - static_cast<int>(motion.size());
    const Value padded = pad(graph_.join(motion, kChannelAxis), kChannelAxis, 0, unused);
    return graph_.join({graph_.transpose(pooled_BTC1, kSwapFrames), padded}, kChannelAxis);
  }

  /// A linear layer's weights, as those of a convolution.
  Value filters(const std::string& name) {
    Array weights = checkpoint_.weight(name);
    weights.shape.resize(4, 1);
    return graph_.floats(weights);
  }

  Value pad(const Value& maps, int axis, int before, int after) { return graph_.pad(maps, 4, axis, before, after); }
  Value neighbour(const Value& maps, int offset) { return pad(maps, kFrameAxis, -offset, offset); }
  Value bins_as_channels(const Value& maps) { return graph_.transpose(maps, {0, 3, 2, 1}); }
  /// A 0 keeps that axis as it is.
  Value reshape(const Value& maps, const Integers& shape) {
    return graph_.apply("Reshape", {maps, graph_.integers(shape)});
  }
  Value sum_bins(const Value& maps) { return graph_.apply("ReduceSum", {maps, graph_.integers({kBinAxis})}); }
  Value add(const Value& a, const Value& b) { return graph_.apply("Add", {a, b}); }
  Value multiply(const Value& a, const Value& b) { return graph_.apply("Mul", {a, b}); }
  Value divide(const Value& a, const Value& b) { return graph_.apply("Div", {a, b}); }

  /// Exchanges the axes of frames and channels.
  inline static const Integers kSwapFrames{0, 2, 1, 3};

  OnnxGraph& graph_;
  const Checkpoint& checkpoint_;
  HarmonicPlan plan_;
};

}  // namespace

void draw_harmonic(OnnxGraph& graph, const Checkpoint& checkpoint) {
  const auto outputs = HarmonicDrawing(graph, checkpoint).outputs(graph.input("frames", {"batch", "length", kBins}));
  graph.output(outputs, "outputs", {"batch", "length", output_count(Head::kCurve)});
}

}  // namespace neume
