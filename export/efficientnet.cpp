// From "windows" [batch, 1, kBins, kWindowFrames] to "outputs" [batch, outputs], as timm has it.

#include "base/grid.h"
#include "export/networks.h"
#include "infer/efficientnet_weights.h"
#include "kernels/windows.h"

namespace neume {
namespace {

using Value = OnnxGraph::Value;
using Integers = OnnxGraph::Integers;

Value silu(OnnxGraph& graph, const Value& maps) { return graph.apply("Mul", {maps, graph.apply("Sigmoid", {maps})}); }

Value pointwise(OnnxGraph& graph, const Pointwise& layer, const Value& maps) {
  return graph.apply("Conv", {maps, graph.floats({{layer.outputs, layer.inputs, 1, 1}, layer.weights}),
                              graph.floats({{layer.outputs}, layer.bias})});
}

Value spatial(OnnxGraph& graph, const Spatial& layer, int inputs, const Value& maps) {
  return graph.apply(
      "Conv",
      {maps, graph.floats({{layer.channels, 1, layer.size, layer.size}, layer.weights}),
       graph.floats({{layer.channels}, layer.bias})},
      {{"group", inputs}, {"strides", Integers(2, layer.stride)}, {"pads", Integers(4, layer.size / 2)}});
}

Value inverted_residual(OnnxGraph& graph, const InvertedResidual& block, const Value& input) {
  const bool expands = block.expand.outputs > 0;
  Value maps = expands ? silu(graph, pointwise(graph, block.expand, input)) : input;
  maps = silu(graph, spatial(graph, block.depthwise, block.depthwise.channels, maps));
  const Value squeezed = silu(graph, pointwise(graph, block.squeeze, graph.apply("GlobalAveragePool", {maps})));
  maps = graph.apply("Mul", {maps, graph.apply("Sigmoid", {pointwise(graph, block.excite, squeezed)})});
  maps = pointwise(graph, block.project, maps);
  const int inputs = expands ? block.expand.inputs : block.depthwise.channels;
  return block.depthwise.stride == 1 && inputs == block.project.outputs ? graph.apply("Add", {maps, input}) : maps;
}

}  // namespace

void draw_efficientnet(OnnxGraph& graph, const Checkpoint& checkpoint) {
  const EfficientNetWeights weights = read_efficientnet(checkpoint);
  Value maps = silu(graph, spatial(graph, weights.stem, 1, graph.input("windows", {"batch", 1, kBins, kWindowFrames})));
  for (const InvertedResidual& block : weights.blocks) maps = inverted_residual(graph, block, maps);
  maps = graph.apply("GlobalAveragePool", {silu(graph, pointwise(graph, weights.head, maps))});
  graph.output(graph.apply("Flatten", {pointwise(graph, weights.classifier, maps)}), "outputs",
               {"batch", weights.classifier.outputs});
}

}  // namespace neume
