#include <gtest/gtest.h>

#include <numbers>

#include "audio/writer.h"
#include "base/files.h"
#include "notes/note_files.h"
#include "tests/support/temporary_folder.h"
#include "train/augment.h"
#include "train/losses.h"
#include "train/shards.h"

namespace neume {
namespace {

using torch::Tensor;

/// One song of pure tones with rests between them, so that a frame's loudest bin is its pitch.
class Batches : public testing::Test {
 protected:
  Batches() {
    std::vector<Note> notes;
    std::vector<float> samples(10 * kSampleRateHz);
    for (int i = 0; i < 10; ++i) {
      const Note& note = notes.emplace_back(Note{i + 0.21, i + 0.8, 80.0 - i});
      const double step = 2 * std::numbers::pi * 440 * std::exp2((note.pitch_midi - 69) / 12) / kSampleRateHz;
      for (auto n = std::lround(note.onset_s * kSampleRateHz); n < std::lround(note.offset_s * kSampleRateHz); ++n) {
        samples[n] = static_cast<float>(std::sin(step * static_cast<double>(n)));
      }
    }
    write_audio(folder_ / "1.wav", samples);
    write_file(folder_ / "1.tsv", format_songs(std::array{Song{"1", notes}}, NoteFormat::kTsv));
    config_.store = folder_ / "store";
    config_.sets = {{.name = "tones", .audio = folder_ / "{id}.wav", .notes = folder_ / "{id}.tsv"}};
    config_.train.batch = 32;
    torch::manual_seed(1);
  }

  Crops draw() const {
    Shards shards(prepare_store(config_), config_, torch::kCPU);
    shards.seek(0);
    return Augmenter(config_, torch::kCPU).draw(shards.corpus(), 100, 10);
  }

  TemporaryFolder folder_;
  Config config_;
};

TEST_F(Batches, LabelsFollowTranspositionAndSpeed) {
  config_.augment = {.transpose_bins = 12, .speed = {0.8, 1.5}};
  const Crops crops = draw();
  const Tensor sounding = crops.pitch_midi_BT > 0;
  const Tensor heard_midi = kLowestMidi + crops.cqt_BTF.argmax(2) / 2.0;
  EXPECT_GT(heard_midi.eq(crops.pitch_midi_BT).sum().item<double>() / sounding.sum().item<double>(), 0.99);
  EXPECT_GT(crops.pitch_midi_BT.max().item<float>(), 81);

  // A tone is at half its height where it starts.
  const Tensor height = crops.cqt_BTF.amax(2) / crops.cqt_BTF.amax({1, 2}).unsqueeze(1);
  EXPECT_NEAR(height.masked_select(crops.past_onset_BT.abs() < 0.5).mean().item<float>(), 0.5, 0.08);
}

TEST_F(Batches, EchoAndHarmonyAreHeardButLeaveTheLeadAsTheLabel) {
  config_.sets[0].backing_chance = config_.sets[0].backing_weight = 1;
  const auto power_off_the_lead = [&](double echo_chance, double harmony_chance) {
    config_.augment = {.backing_db = {-100, -100}};
    config_.augment.echo_chance = echo_chance;
    config_.augment.harmony_chance = harmony_chance;
    const Crops crops = draw();
    const Tensor lead_bin = (crops.pitch_midi_BT - kLowestMidi) * 2;
    const double sounding = crops.pitch_midi_BT.gt(0).sum().item<double>();
    EXPECT_GT(crops.cqt_BTF.argmax(2).eq(lead_bin).sum().item<double>() / sounding, 0.97);
    const Tensor off = (torch::arange(kBins) - lead_bin.unsqueeze(2)).abs().gt(4);
    return (crops.cqt_BTF.square() * off).sum().item<double>() / crops.cqt_BTF.square().sum().item<double>();
  };
  const double plain = power_off_the_lead(0, 0);
  EXPECT_GT(power_off_the_lead(1, 0), plain + 0.005);
  EXPECT_GT(power_off_the_lead(0, 1), plain + 0.02);
}

TEST_F(Batches, AMutedCropHasNoiseAndNoNotes) {
  config_.augment = {.noise_db = Range{-20, -20}, .mute_chance = 1};
  const Crops crops = draw();
  EXPECT_EQ(crops.pitch_midi_BT.max().item<float>(), 0);
  EXPECT_GT(crops.past_onset_BT.min().item<float>(), 100);
  EXPECT_NEAR((crops.cqt_BTF.square().mean().sqrt() / crops.rms.mean()).item<float>(), 0.1, 0.04);
}

TEST(Losses, ThePapersLossOfAnUndecidedNetworkIsKnown) {
  const Crops labels{.past_onset_BT = torch::tensor({{0.2F, 1.2F}}),
                     .pitch_midi_BT = torch::tensor({{60.0F, 0.0F}}),
                     .knows_onsets = torch::ones({1, 1, 1})};
  const double expected = (15 + 1) / 2.0 * std::log(2) + std::log(2) + std::log(12) + std::log(4);
  EXPECT_NEAR(notes_loss({torch::zeros({1, 2, 18})}, labels, Head::kPaper, {}).item<double>(), expected, 1e-5);
}

TEST(Losses, EmphasiseTheFramesThatAreSungAtTheirOwnNotesPitch) {
  // Two notes and a rest. The first note is scooped into, and the second starts at the pitch of the first.
  const Crops labels{.past_onset_BT = torch::tensor({{0.0F, 1.0F, -1.0F, 0.0F, 1.0F, 2.0F, 3.0F}}),
                     .pitch_midi_BT = torch::tensor({{60.0F, 60.0F, 60.0F, 62.0F, 62.0F, 62.0F, 0.0F}}),
                     .knows_onsets = torch::ones({1, 1, 1})};
  const torch::Tensor outputs = torch::zeros({1, 7, output_count(Head::kCurve)});
  outputs.select(2, 2) = (torch::tensor({58.0F, 60.0F, 60.0F, 60.0F, 62.0F, 62.0F, 62.0F}) - kLowestMidi) * 2;
  outputs.select(2, 3) = 1;
  notes_loss({outputs.requires_grad_(), torch::zeros({1, 7, 104})}, labels, Head::kCurve, {.emphasis_weight = 1})
      .backward();
  EXPECT_TRUE(
      (-outputs.grad().select(2, 4).sign()).equal(torch::tensor({{-1.0F, 1.0F, 1.0F, -1.0F, 1.0F, 1.0F, 0.0F}})));
  EXPECT_FALSE(outputs.grad().slice(2, 2, 4).any().item<bool>());
}

TEST(Losses, StayFiniteWhenNoFrameSoundsAndNoOnsetIsKnown) {
  const Crops labels{.past_onset_BT = torch::full({2, 5}, FrameTarget::kFar),
                     .pitch_midi_BT = torch::zeros({2, 5}),
                     .knows_onsets = torch::zeros({2, 1, 1})};
  for (const auto& [name, head] : kHeads) {
    const Prediction prediction{torch::randn({2, 5, output_count(head)}), torch::randn({2, 5, 104}).log_softmax(2)};
    EXPECT_TRUE(notes_loss(prediction, labels, head, {.emphasis_weight = 1}).isfinite().item<bool>()) << name;
  }
}

}  // namespace
}  // namespace neume
