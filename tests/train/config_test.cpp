#include "train/config.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

constexpr const char* kOneSet = "sets: {a: {audio: 'x/{id}.wav', notes: 'x/{id}.tsv'}}\n";

class Configs : public testing::Test {
 protected:
  Config load(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    write_file(folder_ / "c.yaml", text);
    return load_config(folder_ / "c.yaml", overrides);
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
  EXPECT_THAT([&] { load(kOneSet, {"sets.a.teacher.alone=x"}); }, fails_with("sets.a.teacher.files must be a path"));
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

TEST_F(Configs, EachFileThatIsExtendedOutranksThoseBeforeIt) {
  write_file(folder_ / "sets" / "a.yaml", std::string(kOneSet) + "train: {steps: 1, batch: 2}\n");
  write_file(folder_ / "b.yaml", "sets: {b: {folder: y}}\ntrain: {batch: 20}\n");
  const Config config = load("extends: [sets/a.yaml, b.yaml]");
  EXPECT_EQ(config.train.steps, 1);
  EXPECT_EQ(config.train.batch, 20);
  EXPECT_EQ(config.sets.at(0).audio, "x/{id}.wav");
  EXPECT_EQ(config.sets.at(1).audio, "y/{path}.*");
  EXPECT_THAT([&] { load("extends: {a: b}"); }, fails_with("extends must be a file or a list"));
  EXPECT_THAT([&] { load(kOneSet, {"sets.a.published=TONAS"}); }, fails_with("use one of mir-st500"));
}

}  // namespace
}  // namespace neume
