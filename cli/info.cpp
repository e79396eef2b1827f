#include <fmt/ranges.h>

#include "audio/versions.h"
#include "base/installation.h"
#include "cli/command.h"
#include "infer/checkpoint.h"
#include "kernels/device.h"
#include "kernels/instruction_set.h"

namespace neume::cli {
namespace {

void line(std::string_view label, std::string_view text) { print(fmt::format("{:<15} {}\n", label, text)); }

int info() {
  line("neume", version());
  line("cpu", fmt::format("{} threads, {}", available_threads(), instruction_set()));
  const auto gpus = usable_gpus();
  if (gpus.empty()) line("cuda", kCudaBuilt ? "no usable GPU" : "not in this build");
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    line(fmt::format("cuda:{}", i), fmt::format("{}, {} MiB", gpus[i].name, gpus[i].memory_bytes >> 20));
  }
  line("audio", audio_library_versions());
  line("models", models_folder().string());
  for (const std::string& name : shipped_models()) {
    const Checkpoint checkpoint = read_checkpoint(find_checkpoint(name));
    std::size_t weights = 0;
    for (const auto& [key, array] : checkpoint.weights) weights += array.values.size();
    line(name, fmt::format("{} weights, trained on {}", weights, fmt::join(checkpoint.training_data, ", ")));
  }
  return kSuccess;
}

}  // namespace

Action info_command(CLI::App& app) {
  app.footer("Example:\n  neume info");
  return info;
}

}  // namespace neume::cli
