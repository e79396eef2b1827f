// The task of the unvoiced-frame classifier: the spectra around a frame in; whether it is unvoiced out.

#include <algorithm>
#include <map>

#include "infer/unvoiced.h"
#include "models/torch_device.h"
#include "models/unvoiced.h"
#include "train/equaliser.h"
#include "train/task.h"
#include "train/unvoiced_sets.h"

namespace neume {
namespace {

using torch::Tensor;

std::vector<UnvoicedClip> unvoiced_split(const UnvoicedModule& reader, const Config& config, Split split) {
  std::vector<UnvoicedClip> clips;
  for (const DataSet& set : config.sets) {
    if (split == Split::kTrain && set.weight == 0) continue;
    const std::size_t before = clips.size();
    read_unvoiced_clips(reader, config, set, split, clips);
    if (split == Split::kTrain && clips.size() == before) {
      fail("sets.{}: no training song matches {}", set.name, set.audio);
    }
  }
  return clips;
}

class UnvoicedTask final : public TaskOf<UnvoicedModule> {
 public:
  UnvoicedTask(const Config& config, torch::Device device)
      : TaskOf(config, make_unvoiced_module, device),
        device_(device),
        training_(unvoiced_split(network(), config, Split::kTrain)),
        validation_(unvoiced_split(network(), config, Split::kValid)),
        draws_(config.train.batch, device),
        equaliser_(torch::linspace(0, 1, network().features_per_decibel().size(0), device),
                   config.augment.equaliser_db),
        crop_T_(torch::arange(config.train.frames + 2 * network().trimmed, device)) {
    if (config.train.tune_on == Split::kValid && validation_.empty()) {
      fail("train.tune_on is valid, but no set has clips in that split");
    }
    count_labels();
    measure_features();
    lay_out_rows();
    features_per_decade_MF_ = 20 * network().features_per_decibel().to(device) / network().deviation;
  }

  Tensor loss() override {
    const Tensor place = torch::rand({config_.train.batch}, odds_R_.options());
    const Tensor picked = torch::searchsorted(odds_R_, place, /*out_int32=*/false, /*right=*/true);
    // A crop may run on into the next clip, and from the last to the first.
    const Tensor rows_BT = (picked.unsqueeze(1) + crop_T_) % rows_RF_.size(0);
    const Tensor crops_BTF = rows_RF_.index_select(0, rows_BT.flatten()).unflatten(0, rows_BT.sizes());
    const Tensor gains_B1M = equaliser_.draw(config_.train.batch) * draws_.gain(config_.augment.gain_db);
    const Tensor log_odds = predict(crops_BTF + gains_B1M.log10().matmul(features_per_decade_MF_));
    const Tensor labels = labels_R_.take(rows_BT.narrow(1, 0, config_.train.frames));
    return torch::binary_cross_entropy_with_logits(log_odds, labels.relu(), labels.ge(0).to(torch::kFloat));
  }

  std::optional<double> validate(const Checkpoint& checkpoint) const override {
    if (validation_.empty()) return std::nullopt;
    return balance_unvoiced(judge_clips(*load_unvoiced_module(checkpoint, device_), validation_), transitions_)
        .precision;
  }

  std::string finish(Checkpoint& checkpoint) const override {
    const std::optional<Split> split = config_.train.tune_on;
    const auto judged =
        judge_clips(*load_unvoiced_module(checkpoint, device_), split == Split::kValid ? validation_ : training_);
    const UnvoicedScore score = split ? balance_unvoiced(judged, transitions_) : UnvoicedScore();
    UnvoicedDecoding{transitions_, score.prior, unvoiced_curve(judged, transitions_)}.write(checkpoint);
    if (!split) return {};
    return fmt::format("the prior {:.2f} makes precision equal recall, at {:.2f}%, on the {} split", score.prior,
                       100 * score.precision, name_of(kSplits, *split));
  }

 private:
  void count_labels() {
    std::vector<UnvoicedFrames> labels;
    labels.reserve(training_.size());
    for (const UnvoicedClip& clip : training_) labels.push_back(clip.labels);
    if (std::ranges::all_of(labels, [](const UnvoicedFrames& frames) { return unvoiced_segments(frames).empty(); })) {
      fail("no training clip of a set with a weight has a frame labelled as unvoiced");
    }
    transitions_ = count_transitions(labels);
  }

  void measure_features() {
    std::vector<Tensor> features;
    features.reserve(training_.size());
    for (const UnvoicedClip& clip : training_) features.push_back(clip.features_TF);
    const auto [deviation, mean] = torch::std_mean(torch::cat(features), 0);
    network().mean.copy_(mean);
    network().deviation.copy_(deviation.clamp_min(1e-3));
  }

  void lay_out_rows() {
    std::map<const DataSet*, double> set_frames;
    for (const UnvoicedClip& clip : training_) set_frames[clip.set] += static_cast<double>(clip.labels.size());
    std::vector<Tensor> rows;
    std::vector<float> labels;
    std::vector<double> weights;
    for (const UnvoicedClip& clip : training_) {
      const std::size_t end = labels.size() + rows.emplace_back(network().rows_of(clip.features_TF)).size(0);
      labels.append_range(clip.labels);
      weights.resize(labels.size(), clip.set->weight / set_frames.at(clip.set));
      labels.resize(end, -1);
      weights.resize(end, 0);
    }
    rows_RF_ = torch::cat(rows);
    labels_R_ = torch::tensor(labels).to(device_);
    const Tensor cumulative = torch::tensor(weights, torch::kDouble).cumsum(0);
    odds_R_ = (cumulative / cumulative[-1]).to(device_);
  }

  torch::Device device_;
  std::vector<UnvoicedClip> training_, validation_;
  UnvoicedTransitions transitions_;
  Draws draws_;
  Equaliser equaliser_;
  Tensor crop_T_;                  ///< 0, 1, 2... for the rows of a crop.
  Tensor features_per_decade_MF_;  ///< What ten times the amplitude in a band adds to a row.
  Tensor rows_RF_;                 ///< Of all training clips, end to end.
  /// For each row, of the crop that starts there: its first label, or -1, and the cumulative chance of drawing it.
  Tensor labels_R_, odds_R_;
};

}  // namespace

std::unique_ptr<Task> make_unvoiced_task(const Config& config, const Device& device) {
  return std::make_unique<UnvoicedTask>(config, torch_device(device));
}

}  // namespace neume
