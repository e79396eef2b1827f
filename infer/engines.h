#pragma once

#include <cstddef>
#include <memory>

#include "infer/checkpoint.h"
#include "infer/frame_model.h"
#include "kernels/device.h"

namespace neume {

/// What a `FrameModel` is built for.
struct ModelTarget {
  Device device;
  bool force_fp32 = false;   ///< Otherwise, the fastest precision that the device has.
  std::size_t max_rows = 0;  ///< In one call of `run`.
};

bool has_fused_engine(const Checkpoint& checkpoint);

std::unique_ptr<FrameModel> make_fused_model(const Checkpoint& checkpoint, const ModelTarget& target);

/// Runs any architecture through LibTorch, which the first call loads.
std::unique_ptr<FrameModel> make_torch_model(const Checkpoint& checkpoint, const ModelTarget& target);

/// The type of `neume_torch_model_factory`, the symbol through which `make_torch_model` reaches the models library.
using ModelFactory = std::unique_ptr<FrameModel> (*)(const Checkpoint&, const ModelTarget&);

}  // namespace neume
