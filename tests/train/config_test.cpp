#include "train/config.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"
#include "train/data_sets.h"

namespace neume {
namespace {

using testing::ElementsAre;

constexpr const char* kOneSet = "sets: {a: {audio: 'x/{id}.wav', notes: 'x/{id}.tsv'}}\n";

class Configs : public testing::Test {
 protected:
  Config load(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    write_file(folder_ / "c.yaml", text);
    return load_config(folder_ / "c.yaml", overrides);
  }

  std::vector<std::string> ids(const std::string& settings, Split split) const {
    setenv("HERE", folder_.path().c_str(), 1);
    std::vector<std::string> found;
    for (const auto& song : find_recordings(load("sets: {a: {" + settings + "}}").sets[0], split).present) {
      found.push_back(song.id);
    }
    return found;
  }

  TemporaryFolder folder_;
};

TEST_F(Configs, OverridesOutrankTheFileWhichOutranksWhatItExtends) {
  write_file(folder_ / "base.yaml", std::string(kOneSet) + "train: {steps: 1, batch: 2, frames: 3}\n");
  const Config config =
      load("extends: base.yaml\ntrain: {batch: 20, frames: 30}", {"train.frames=300", "sets.a.weight=4"});
  EXPECT_EQ(config.train.steps, 1);
  EXPECT_EQ(config.train.batch, 20);
  EXPECT_EQ(config.train.frames, 300);
  EXPECT_EQ(config.sets.at(0).weight, 4);
  EXPECT_EQ(config.sets.at(0).audio, "x/{id}.wav");
  EXPECT_EQ(config.run, "runs/c");
}

TEST_F(Configs, AnOverrideDoesNotReachThroughAnAlias) {
  const Config config = load("sets:\n  a: &same {audio: '{id}', singing: no}\n  b: *same", {"sets.a.weight=4"});
  EXPECT_EQ(config.sets.at(1).weight, 1);
}

TEST_F(Configs, ErrorsNameTheFileTheKeyAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"train: {stepz: 1}", "c.yaml: unknown key 'train.stepz'"},
      {"train: {steps: 1.5}", "train.steps must be a whole number, not '1.5'"},
      {"train: {learning_rate: '0,001'}", "train.learning_rate must be a number, not '0,001'"},
      {"train: {dropout: 2}", "train.dropout is 2; use 0 to 0.9"},
      {"train: 3", "train must be a map"},
      {"model: {level: loud}", "model.level is 'loud'; use one of peak, running"},
      {"augment: {speed: [2, 1]}", "augment.speed is [2, 1]"},
      {"seed: 1\nseed: 2", "line 3: the key 'seed' is given twice"},
      {"store: ${NEUME_NO_SUCH_VARIABLE}", "store needs the environment variable NEUME_NO_SUCH_VARIABLE"},
      {"extends: c.yaml", "loop"},
      {"a: &a [*a]", "nest more than"},
      {"seed: [", "is not valid YAML"},
      {"train:\n  steps: 1\n\tbatch: 2", R"("\tbatch: 2")"}};
  for (const auto& [text, message] : cases) EXPECT_THAT([&] { load(kOneSet + text); }, fails_with(message));
  EXPECT_THAT([&] { load(""); }, fails_with("must be a YAML map"));
  EXPECT_THAT([&] { load(kOneSet, {"sets.a.notes="}); }, fails_with("sets.a needs either labels"));
}

TEST_F(Configs, ThePapersRecipeIsToTheLetter) {
  const Config config = load_config(NEUME_SOURCE_FOLDER "/configs/mir-st500.yaml");
  EXPECT_EQ(config.model.architecture, "efficientnet");
  EXPECT_EQ(output_count(config.model.head), 18);
  EXPECT_EQ(config.train.steps, 300000);
  EXPECT_EQ(config.train.batch * config.train.frames, 50);
  EXPECT_EQ(config.train.learning_rate, 1e-4);
  EXPECT_EQ(config.train.weight_decay, 0);
  EXPECT_EQ(config.loss.onset_positive_weight, 15);
  EXPECT_FALSE(config.mixes());
}

TEST_F(Configs, HeldOutSongsAreNeverTrainedOn) {
  for (const char* id : {"1", "2", "3", "10", "ann_1"}) write_file(folder_ / id / "Vocal.wav", "");
  const std::string set = "audio: '${HERE}/{id}/Vocal.wav', singing: false, ";
  const std::string splits = "splits: {train: 1-10, valid: [2, 3], test: [3, ann_*]}";
  EXPECT_THAT(ids(set + splits, Split::kTrain), ElementsAre("1", "10"));
  EXPECT_THAT(ids(set + splits, Split::kValid), ElementsAre("2"));
  EXPECT_THAT(ids(set + splits, Split::kTest), ElementsAre("3", "ann_1"));
  EXPECT_THAT(ids(set + "splits: {test: 2-10}", Split::kTrain), ElementsAre("1", "ann_1"));
  EXPECT_THAT(ids(set + "splits: {test: 2-10}", Split::kValid), ElementsAre());
}

TEST_F(Configs, LabelsAreShiftedAndSongsWithoutAudioAreNamed) {
  write_file(folder_ / "1.wav", "");
  write_file(folder_ / "all.json", R"({"1": [[1, 2, 60]], "2": [[1, 2, 61]]})");
  const Recordings recordings =
      find_recordings({.audio = folder_ / "{id}.wav", .notes = folder_ / "all.json", .shift_s = 0.25}, Split::kTrain);
  EXPECT_THAT(recordings.present.at(0).notes, ElementsAre(Note{1.25, 2.25, 60}));
  EXPECT_THAT(recordings.missing, ElementsAre("2"));
}

TEST_F(Configs, FramePitchIsReadAtTwentyMillisecondStepsFromTwenty) {
  write_file(folder_ / "1.wav", "");
  write_file(folder_ / "1.pv", "50 \r\n51.5\r\n0\r\n53\r\n54\r\n");
  const DataSet set{.audio = folder_ / "{id}.wav", .frame_pitch = folder_ / "{id}.pv"};
  std::vector<float> pitches;
  for (const auto& target : targets_of(find_recordings(set, Split::kTrain).present.at(0), set, 6)) {
    pitches.push_back(target.pitch_midi);
  }
  EXPECT_THAT(pitches, ElementsAre(0, 50, 51.5, 0, 54, 0));  // At 0, 23, 46, 70, 93 and 116 ms.
  write_file(folder_ / "1.pv", "\n");
  EXPECT_THAT([&] { find_recordings(set, Split::kTrain); }, fails_with("1.pv: the file is empty"));
  for (const char* text : {"50\n440\n", "50\n440", "50\n51,5\n"}) {
    write_file(folder_ / "1.pv", text);
    EXPECT_THAT([&] { find_recordings(set, Split::kTrain); }, fails_with("1.pv: value"));
  }
}

}  // namespace
}  // namespace neume
