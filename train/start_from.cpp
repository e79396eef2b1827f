#include "train/start_from.h"

#include <fmt/ranges.h>

#include "base/failures.h"
#include "models/weights.h"
#include "train/run_folder.h"

namespace neume {
namespace {

/// The checkpoint, or an empty one if the file has only weights.
Checkpoint checkpoint_in(const std::filesystem::path& file) {
  return read_safetensors(file).metadata.contains("neume") ? read_checkpoint(file) : Checkpoint();
}

}  // namespace

Checkpoint inherited_model(const Config& config) {
  if (config.start_from.empty()) return {};
  // A run that has been saved no longer needs its first weights.
  const std::filesystem::path last = last_checkpoint_file(config);
  const Checkpoint given =
      checkpoint_in(std::filesystem::exists(last) ? last : find_checkpoint(config.start_from.string()));
  if (given.architecture != config.model.architecture) return {};
  return {.hyperparameters = given.hyperparameters,
          .level = given.level,
          .head = given.head,
          .decoder = {.rules = given.decoder.rules}};
}

std::vector<std::string> adopt_first_weights(Task& task, const Config& config, bool tells) {
  const std::string file = find_checkpoint(config.start_from.string()).string();
  const auto fresh = adopt_weights(task.network(), read_safetensors(file).arrays);
  if (fresh.size() == weights_of(task.network()).size()) fail("{}: none of its weights fit the network", file);
  if (!fresh.empty() && tells) fmt::print(stderr, "{}: it has nothing that fits {}\n", file, fmt::join(fresh, ", "));
  return checkpoint_in(file).training_data;
}

}  // namespace neume
