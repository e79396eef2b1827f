#include "train/task.h"

#include "base/names.h"
#include "infer/separator.h"
#include "infer/unvoiced.h"
#include "models/weights.h"

namespace neume {
namespace {

using TaskFactory = std::unique_ptr<Task> (*)(const Config&, const Device&);

/// By architecture. Any other architecture is a transcriber.
constexpr Names<TaskFactory, 2> kTasks{{{kUnvoiced, make_unvoiced_task}, {kSeparator, make_separator_task}}};

}  // namespace

Task::Task(const Config& config) : config_(config), model_(config.model) {
  for (const DataSet& set : config.sets) {
    const bool by_model = set.model_labelled || !set.teacher.alone.empty();
    const bool partly = !set.teacher.backed.empty();
    const char* const labels = by_model ? " (model-labelled)" : partly ? " (partly model-labelled)" : "";
    if (set.trains()) model_.training_data.push_back(set.name + labels);
  }
}

Checkpoint Task::checkpoint() const {
  Checkpoint checkpoint = model_;
  checkpoint.weights = weights_of(network());
  return checkpoint;
}

std::unique_ptr<Task> make_task(const Config& config, const Device& device) {
  for (const auto& [architecture, make] : kTasks) {
    if (architecture == config.model.architecture) return make(config, device);
  }
  return make_notes_task(config, device);
}

}  // namespace neume
