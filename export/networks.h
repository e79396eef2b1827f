#pragma once

#include "export/graph.h"
#include "infer/checkpoint.h"

/// Each adds a network to a graph, with its input and output, and with batch norm folded in.
namespace neume {

void draw_efficientnet(OnnxGraph& graph, const Checkpoint& checkpoint);
void draw_harmonic(OnnxGraph& graph, const Checkpoint& checkpoint);

}  // namespace neume
