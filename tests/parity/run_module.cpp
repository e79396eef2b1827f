#include <cstdio>

#include "base/grid.h"
#include "infer/engines.h"

/// Runs a checkpoint's LibTorch module on the array "frames" of a safetensors file, and adds the array "outputs" to it.
int main(int argc, char** argv) try {
  using namespace neume;
  if (argc != 3) throw UsageError("usage: run_module CHECKPOINT ARRAYS");
  const Checkpoint checkpoint = read_checkpoint(argv[1]);
  Safetensors file = read_safetensors(argv[2]);
  const Array& frames = file.arrays.at("frames");
  const auto model = make_torch_model(checkpoint, {Device::cpu(), true, frames.values.size() / kBins});
  Array& outputs = file.arrays["outputs"];
  outputs.shape = {frames.shape.at(0) - model->context().total(), output_count(checkpoint.head)};
  outputs.values.resize(outputs.shape[0] * outputs.shape[1]);
  model->run(frames.values, outputs.values);
  write_safetensors(argv[2], file, Storage::kFloat32);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
