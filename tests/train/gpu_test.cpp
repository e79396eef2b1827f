#include <nlohmann/json.hpp>
#include <sstream>

#include "audio/voice.h"
#include "audio/writer.h"
#include "base/files.h"
#include "base/grid.h"
#include "infer/frame_finder.h"
#include "infer/separator.h"
#include "infer/unvoiced.h"
#include "notes/note_files.h"
#include "tests/kernels/backends.h"
#include "tests/support/temporary_folder.h"
#include "tests/support/torch_gpu_test.h"
#include "train/trainer.h"

namespace neume {
namespace {

constexpr const char* kEveryAugmentation =
    "augment: {transpose_bins: 2, speed: [0.9, 1.1], noise_db: [-70, -40], reverb_chance: 0.2, echo_chance: 0.2, "
    "harmony_chance: 0.2, equaliser_db: 1, mute_chance: 0.01}\n";

/// The demo tune with its labels, and noise to go behind it.
class OnAGpu : public TorchGpuTest {
 protected:
  OnAGpu() {
    write_audio(song_, tune_);
    write_file(folder_ / "1.tsv", format_songs(std::array{Song{"1", demo_tune()}}, NoteFormat::kTsv));
    std::string unvoiced;
    for (int frame = 1; frame < kDemoLengthS * 50; ++frame) unvoiced += frame < 20 ? "1\n" : "5\n";
    write_file(folder_ / "1.unv", unvoiced);
    torch::manual_seed(1);
    write_audio(folder_ / "noise" / "1.wav", values_of(0.05 * torch::randn({std::ssize(tune_)})));
  }

  /// Trains on the GPU, expects the loss to fall, and returns the last checkpoint.
  Checkpoint learn(const std::string& settings, const std::vector<std::string>& more) const {
    write_file(folder_ / "c.yaml", settings + "train: {steps: 120, log_every: 20, learning_rate: 0.002}\n");
    std::vector<std::string> overrides{"device=cuda", "run=" + (folder_ / "run").string(),
                                       "store=" + (folder_ / "store").string()};
    overrides.append_range(more);
    train(load_config(folder_ / "c.yaml", overrides), false);
    std::vector<double> losses;
    std::istringstream log(read_file(folder_ / "run" / "metrics.jsonl"));
    for (std::string line; std::getline(log, line);) {
      const auto figures = nlohmann::json::parse(line);
      if (figures.contains("loss")) losses.push_back(figures["loss"]);
      EXPECT_EQ(figures.value("skipped", 0.0), 0);
    }
    EXPECT_LT(losses.back(), losses.front() - 0.2 * std::abs(losses.front()));
    return read_checkpoint(folder_ / "run" / "last.safetensors");
  }

  std::string set_with(const std::string& key, const std::string& file) const {
    return fmt::format("sets:\n  tune: {{audio: '{}', {}: '{}'}}\n", (folder_ / "{id}.wav").string(), key,
                       (folder_ / file).string());
  }

  void expect_to_learn_notes(const std::string& model, std::vector<std::string> more) const {
    const std::string noise = fmt::format("  noise: {{audio: '{}', singing: no, weight: 0, backing_weight: 1}}\n",
                                          (folder_ / "noise" / "{id}.wav").string());
    more.insert(more.end(), {"model=" + model, "sets.tune.backing_chance=0.3"});
    const Checkpoint checkpoint = learn(set_with("notes", "{id}.tsv") + noise + kEveryAugmentation, more);
    const auto onsets = [&](const RunOptions& options) {
      std::vector<float> values;
      const auto songs = FrameFinder(checkpoint, options).frames({.sources = {{song_}}});
      for (const Frame& frame : songs[0]) values.push_back(frame.onset);
      return values;
    };
    const std::vector<float> expected = onsets({.device = "cpu", .force_fp32 = true});
    EXPECT_LT(relative_l2_error(onsets({.device = "cuda"}), expected), 0.03);
    EXPECT_LT(relative_l2_error(onsets({.engine = Engine::kTorch, .device = "cuda"}), expected), 0.03);
  }

  TemporaryFolder folder_;
  std::filesystem::path song_ = folder_ / "1.wav";
  std::vector<float> tune_ = sing(demo_tune(), kDemoLengthS);
};

TEST_F(OnAGpu, EfficientNetLearnsAndRunsAsOnTheCpu) { expect_to_learn_notes("{architecture: efficientnet}", {}); }

TEST_F(OnAGpu, HarmonicLearnsInPartsAndRunsAsOnTheCpu) {
  const std::int64_t frames = 1 + std::ssize(tune_) / kHopSamples;
  const Array even{{frames, 2}, std::vector(2 * frames, 0.5F)};
  write_safetensors(folder_ / "1.safetensors", {{{"features", even}, {"even", even}}}, Storage::kFloat32);
  expect_to_learn_notes("{architecture: harmonic, head: curve, level: running, settings: {teacher_features: 2}}",
                        {"sets.tune.teacher.files=" + (folder_ / "{id}.safetensors").string(),
                         "sets.tune.teacher.backed=even", "train.batch=8", "train.parts=2", "train.frames=64",
                         "train.optimiser=muon", "train.dropout=0.1", "train.average=0.9"});
}

TEST_F(OnAGpu, TheBaselineLearnsAndRunsAsOnTheCpu) {
  expect_to_learn_notes("{architecture: baseline, head: curve}",
                        {"train.batch=8", "train.frames=64", "loss.pitch_weight=0", "loss.silence_weight=0"});
}

TEST_F(OnAGpu, TheSeparatorLearnsAndRunsAsOnTheCpu) {
  const Checkpoint checkpoint = learn(set_with("backing", "noise/{id}.wav"),
                                      {"model={architecture: separator}", "train.batch=4", "train.frames=32"});
  const auto voice_on = [&](const std::string& device) {
    const auto separator = make_separator(checkpoint, device, 1);
    const auto mix = std::span(tune_).first(tune_.size() / Separator::kStepSamples * Separator::kStepSamples);
    std::vector<float> voice(mix.size() - 2 * separator->halo_samples());
    separator->run(mix, voice);
    return voice;
  };
  EXPECT_LT(relative_l2_error(voice_on("cuda"), voice_on("cpu")), 0.01);
}

TEST_F(OnAGpu, TheUnvoicedClassifierLearnsAndRunsAsOnTheCpu) {
  const Checkpoint checkpoint = learn(set_with("unvoiced", "{id}.unv"),
                                      {"model={architecture: unvoiced, settings: {channels: 16}}", "train.frames=32"});
  const auto log_odds_on = [&](const std::string& device) {
    return UnvoicedClassifier(checkpoint, device, 1).log_odds(song_, -1, nullptr);
  };
  EXPECT_LT(relative_l2_error(log_odds_on("cuda"), log_odds_on("cpu")), 0.01);
}

}  // namespace
}  // namespace neume
