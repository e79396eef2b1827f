// The task of the transcribers: CQT frames in; onsets, silence and pitch out.

#include "kernels/level.h"
#include "models/network.h"
#include "models/torch_device.h"
#include "train/augment.h"
#include "train/evaluation.h"
#include "train/losses.h"
#include "train/shards.h"
#include "train/task.h"
#include "train/threshold_search.h"

namespace neume {
namespace {

using torch::Tensor;

/// Long crops run past the ends of a song by up to this share, so that a network learns how recordings start and end.
constexpr int kOverhangDivisor = 8;

class NotesTask final : public TaskOf<Network> {
 public:
  NotesTask(const Config& config, const Device& device)
      : TaskOf(config, make_network, torch_device(device)),
        augmenter_(config, torch_device(device)),
        shards_(prepare_store(config), config, torch_device(device)) {}

  bool seek(int step) override { return shards_.seek(step); }

  Tensor loss() override {
    const int frames = config_.train.frames;
    const Context trimmed = network().trimmed();
    const int overhang = std::max(trimmed.past, trimmed.future) + frames / kOverhangDivisor;
    Crops crops = augmenter_.draw(shards_.corpus(), frames + trimmed.total(), overhang);
    for (Tensor* labels : {&crops.past_onset_BT, &crops.pitch_midi_BT, &crops.lessons_BTK}) {
      if (labels->defined()) *labels = labels->narrow(1, trimmed.past, frames);
    }
    const Tensor cqt = crops.cqt_BTF.contiguous();
    if (model_.level == Level::kRunning) {
      const Tensor peaks = torch::empty({cqt.size(0), cqt.size(1)}, cqt.options());
      divide_by_running_level(values_of(cqt), cqt.size(0), values_of(peaks), kernel_device(cqt.device()));
    }
    return notes_loss(predict(cqt), crops, model_.head, config_.loss);
  }

  std::optional<double> validate(const Checkpoint& checkpoint) const override {
    return validation_score(checkpoint, config_);
  }

  std::string finish(Checkpoint& checkpoint) const override {
    const std::optional<Split> split = config_.train.tune_on;
    if (!split) return {};
    const Hearing hearing = hear_split(checkpoint, config_, *split, Scope::kSinging);
    const std::string_view name = name_of(kSplits, *split);
    if (hearing.sets.empty()) {
      return fmt::format("default thresholds, as the {} split has no notes to search on, or only a model's", name);
    }
    checkpoint.decoder = search_thresholds(hearing).best;
    return fmt::format("onset threshold {:.2f} and silence threshold {:.2f}, from the {} split",
                       checkpoint.decoder.onset_threshold, checkpoint.decoder.silence_threshold, name);
  }

 private:
  Augmenter augmenter_;
  Shards shards_;
};

}  // namespace

std::unique_ptr<Task> make_notes_task(const Config& config, const Device& device) {
  return std::make_unique<NotesTask>(config, device);
}

}  // namespace neume
