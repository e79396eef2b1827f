#pragma once

#include <string>

#include "base/installation.h"
#include "infer/checkpoint.h"

namespace neume {

using OnnxWriter = std::string (*)(const Checkpoint&);

/// A transcriber as the bytes of an ONNX file; docs/export.md describes it. The library that does this is loaded now,
/// so that other commands do not load protobuf.
inline std::string format_onnx(const Checkpoint& checkpoint) {
  return (*static_cast<OnnxWriter*>(load_symbol("neume_export", "neume_onnx_writer")))(checkpoint);
}

}  // namespace neume
