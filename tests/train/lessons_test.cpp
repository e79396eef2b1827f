#include "train/lessons.h"

#include <gtest/gtest.h>

#include "audio/writer.h"
#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"
#include "train/augment.h"
#include "train/losses.h"
#include "train/shards.h"

namespace neume {
namespace {

using torch::Tensor;

/// Four seconds with a note from 1 s to 3 s. The teacher's one feature is the frame's distance from that onset.
class Lessons : public testing::Test {
 protected:
  static constexpr int kFrames = 1 + 4 * kSampleRateHz / kHopSamples;

  Lessons() {
    write_audio(folder_ / "1.wav", std::vector(4 * kSampleRateHz, 0.5F));
    write_file(folder_ / "1.tsv", "1\t3\t60\n");
    for (int frame = 0; frame < kFrames; ++frame) arrays_["features"].values.push_back(frame - 1 / kFrameS);
    config_.store = folder_ / "store";
    config_.sets = {{.name = "taught", .audio = folder_ / "{id}.wav", .notes = folder_ / "{id}.tsv"}};
    config_.sets[0].teacher = {.files = folder_ / "{id}.safetensors", .backed = "pop"};
    config_.model.hyperparameters = {{"teacher_features", {1}}};
    config_.train.batch = 32;
    torch::manual_seed(1);
  }

  Crops draw() const {
    write_safetensors(folder_ / "1.safetensors", {arrays_}, Storage::kFloat32);
    Shards shards(prepare_store(config_), config_, torch::kCPU);
    shards.seek(0);
    return Augmenter(config_, torch::kCPU).draw(shards.corpus(), 100, 10);
  }

  TemporaryFolder folder_;
  Config config_;
  Arrays arrays_{{"features", {{kFrames, 1}, {}}}, {"pop", {{kFrames, 2}, std::vector(2 * kFrames, 0.25F)}}};
};

TEST_F(Lessons, KeepStepWithTheLabels) {
  config_.augment.speed = {1.25, 1.25};
  const Crops crops = draw();
  const Tensor taught = crops.lessons_BTK.select(2, LessonColumns::kFeatures);
  const Tensor inside = crops.past_onset_BT.abs().lt(kFrames);
  EXPECT_TRUE(taught.isfinite().equal(inside));
  EXPECT_LE((taught - 1.25 * crops.past_onset_BT).masked_select(inside).abs().max().item<float>(), 0.6);
  EXPECT_TRUE(crops.lessons_BTK.select(2, LessonColumns::kBacked).eq(0.25).equal(inside));
  EXPECT_TRUE(crops.lessons_BTK.select(2, LessonColumns::kAlone).isnan().all().item<bool>());
}

TEST_F(Lessons, AreDroppedWithAMutedSong) {
  config_.augment.mute_chance = 1;
  EXPECT_TRUE(draw().lessons_BTK.isnan().all().item<bool>());
}

TEST_F(Lessons, ThatDoNotFitAreRefused) {
  const auto with = [&](const Array& pop) {
    return [this, pop] {
      arrays_["pop"] = pop;
      draw();
    };
  };
  EXPECT_THAT(with({{100, 2}, std::vector(200, 0.0F)}), fails_with("1.safetensors: 'pop' is [100, 2], where [173, 2]"));
  EXPECT_THAT(with({{kFrames}, std::vector(kFrames, 0.0F)}), fails_with("'pop' is [173], where"));
  for (const float value : {-1.0F, 2.0F, NAN}) {
    EXPECT_THAT(with({{kFrames, 2}, std::vector(2 * kFrames, value)}), fails_with("not from 0 to 1"));
  }
  EXPECT_NO_THROW(with({{kFrames + 1, 2}, std::vector(2 * kFrames + 2, 0.0F)})());
  config_.sets[0].teacher.backed = "rock";
  EXPECT_THAT([&] { draw(); }, fails_with("it has no array 'rock'"));
  config_.sets[0].teacher.files = folder_ / "absent" / "{id}.safetensors";
  EXPECT_THAT([&] { draw(); }, fails_with("absent"));
}

TEST(TaughtLoss, TakesTheTargetsOfTheCropAsItIsHeardAndOtherwiseTheLabels) {
  // Three crops of one frame whose labels say "no onset, sounding": alone, backed, and with no lesson.
  const Crops labels{
      .past_onset_BT = torch::full({3, 1}, FrameTarget::kFar),
      .pitch_midi_BT = torch::full({3, 1}, 60.0F),
      .knows_onsets = torch::tensor({0.0F, 0.0F, 1.0F}).view({3, 1, 1}),
      .lessons_BTK =
          torch::tensor({{0.25F, 1.0F, 0.0F, 0.0F, 2.0F}, {0.0F, 0.0F, 1.0F, 0.75F, -1.0F}, {NAN, NAN, NAN, NAN, NAN}})
              .unsqueeze(1),
      .backed = torch::tensor({false, true, true}).view({3, 1, 1})};
  const Tensor outputs = torch::zeros({3, 1, 18}, torch::requires_grad());
  const Tensor features = torch::zeros({3, 1, 1}, torch::requires_grad());
  notes_loss({outputs, {}, features}, labels, Head::kPaper, {.onset_positive_weight = 1}).backward();
  // At a logit of 0, the slope of the cross-entropy is a half less the target.
  const Tensor targets = 0.5 - 3 * outputs.grad().squeeze(1).narrow(1, 0, 2);
  EXPECT_TRUE(targets.allclose(torch::tensor({{0.25F, 1.0F}, {1.0F, 0.75F}, {0.0F, 0.0F}}), 0, 1e-6));
  EXPECT_TRUE((-1.5 * features.grad().flatten()).allclose(torch::tensor({2.0F, -1.0F, 0.0F}), 0, 1e-6));
}

}  // namespace
}  // namespace neume
