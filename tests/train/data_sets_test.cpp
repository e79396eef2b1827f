#include "train/data_sets.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/files.h"
#include "base/grid.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"
#include "train/published_sets.h"
#include "train/shard_plan.h"

namespace neume {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DataSets : public testing::Test {
 protected:
  /// Writes files that each hold one note.
  void touch(const std::vector<std::string>& names) const {
    for (const std::string& name : names) write_file(folder_ / name, "1\t2\t60\n");
  }

  DataSet set_of(const std::string& settings) const {
    write_file(folder_ / ".c.yaml",
               fmt::format("sets: {{a: {{folder: '{}', {}}}}}", folder_.path().string(), settings));
    return load_config(folder_ / ".c.yaml").sets[0];
  }

  DataSet shipped(const std::string& name) const {
    const std::vector overrides{fmt::format("sets.{}.folder={}", name, folder_.path().string())};
    return load_config(NEUME_SOURCE_FOLDER "/configs/sets/" + name + ".yaml", overrides).sets[0];
  }

  static std::vector<std::string> ids(const DataSet& set, Split split = Split::kTrain) {
    std::vector<std::string> found;
    for (const Recording& song : find_recordings(set, split).present) found.push_back(song.id);
    return found;
  }

  TemporaryFolder folder_;
};

TEST_F(DataSets, HeldOutSongsAreNeverTrainedOn) {
  touch({"1/Vocal.wav", "2/Vocal.wav", "3/Vocal.wav", "10/Vocal.wav", "ann_1/Vocal.wav"});
  const std::string audio = "audio: '{id}/Vocal.wav', singing: false, ";
  const DataSet set = set_of(audio + "splits: {train: 1-10, valid: [2, 3], test: [3, ann_*]}");
  EXPECT_THAT(ids(set), ElementsAre("1", "10"));
  EXPECT_THAT(ids(set, Split::kValid), ElementsAre("2"));
  EXPECT_THAT(ids(set, Split::kTest), ElementsAre("3", "ann_1"));
  EXPECT_THAT(ids(set_of(audio + "splits: {test: 2-10}")), ElementsAre("1", "ann_1"));
  EXPECT_THAT(ids(set_of(audio + "splits: {test: 2-10}"), Split::kValid), IsEmpty());
  EXPECT_THAT(ids(set_of(audio + "exclude: [1-2, 'train:3', 'test:10']")), ElementsAre("10", "ann_1"));
}

TEST_F(DataSets, AFolderPairsAnyAudioWithAnyNoteFileBesideIt) {
  touch({"a.v2.WAV", "a.v2.tsv", "in/b.opus", "in/b.CSV", "cover.jpg", "._a.v2.WAV", "store/.neume-store",
         "store/v.wav", "twice.wav", "twice.mp3", "twice.tsv", "bare.flac", "gone.txt"});
  std::filesystem::create_directory_symlink(folder_.path(), folder_ / "in" / "loop");
  const Recordings recordings = find_recordings(set_of(""), Split::kTrain);
  EXPECT_THAT(ids(set_of("")), ElementsAre("a.v2", "in/b"));
  EXPECT_THAT(recordings.missing, ElementsAre("bare", "gone", "twice"));
  EXPECT_THAT(recordings.faults.at("bare"), HasSubstr("there is no"));
  EXPECT_THAT(recordings.faults.at("twice"), HasSubstr("twice.mp3 and"));
  EXPECT_THAT(ids(set_of("audio: '{id}.wav', notes: '{id}.tsv'")), ElementsAre("a.v2", "twice"));
}

TEST_F(DataSets, AnIdThatIsGivenTwiceMustBeTheSame) {
  touch({"a/a.wav", "a/b.wav", "ab/a.wav"});
  EXPECT_THAT(ids(set_of("audio: '{id}/{id}.wav', singing: false")), ElementsAre("a"));
}

TEST_F(DataSets, LabelsAreShiftedAndSongsThatAreOnlyLabelledOrListedAreMissing) {
  touch({"01.wav"});
  write_file(folder_ / "all.json", R"({"01": [[1, 2, 60]], "02": [[1, 2, 61]], "09": []})");
  const DataSet set = set_of("audio: '{id}.wav', notes: all.json, shift_s: 0.25, splits: {train: [01-03, 1, x, y*]}");
  const Recordings recordings = find_recordings(set, Split::kTrain);
  EXPECT_THAT(recordings.present.at(0).notes, ElementsAre(Note{1.25, 2.25, 60}));
  EXPECT_THAT(recordings.missing, ElementsAre("02", "03", "x"));
  EXPECT_THAT([&] { ids(set_of("audio: '{id}.wav', notes: no.json")); }, fails_with("no.json"));
}

TEST_F(DataSets, OnlyAllOfAPublishedSplitCountsAsThatSplit) {
  DataSet set = shipped("vocadito");
  const auto is_whole = [&] { return is_published_split(set, Split::kTest, find_recordings(set, Split::kTest)); };
  const auto add = [&](int id) {
    touch({fmt::format("Audio/vocadito_{}.wav", id)});
    write_file(folder_ / fmt::format("Annotations/Notes/vocadito_{}_notesA1.csv", id), "1,440,1\n");
  };
  EXPECT_EQ(find_recordings(set, Split::kTest).missing.size(), 40);
  for (int id = 2; id <= 41; ++id) add(id);
  EXPECT_FALSE(is_whole());
  set.splits[Split::kTest] = {"2-41"};
  EXPECT_FALSE(is_whole());
  add(1);
  set.splits[Split::kTest] = {"1-40"};
  EXPECT_TRUE(is_whole());
  set.published.clear();
  EXPECT_FALSE(is_whole());
}

TEST_F(DataSets, TheShippedConfigsListThePublishedSplits) {
  for (const auto& [name, split] :
       {std::pair{"mir-st500", Split::kTrain}, std::pair{"mir-st500", Split::kTest}, std::pair{"rwc", Split::kTest}}) {
    Recordings all;
    for (const std::string& id : find_recordings(shipped(name), split).missing) all.present.push_back({id});
    EXPECT_TRUE(is_published_split(shipped(name), split, all)) << name;
  }
}

TEST_F(DataSets, FramePitchIsReadAtTwentyMillisecondStepsFromTwenty) {
  touch({"1.wav"});
  const DataSet set = set_of("frame_pitch: '{id}.pv'");
  write_file(folder_ / "1.pv",
             "\xEF\xBB\xBF"
             "50 \r\n51,5\r\n0\r\n53\r\n54\r\n");
  std::vector<float> pitches;
  for (const auto& target : targets_of(find_recordings(set, Split::kTrain).present.at(0), set, 6)) {
    pitches.push_back(target.pitch_midi);
  }
  EXPECT_THAT(pitches, ElementsAre(0, 50, 51.5, 0, 54, 0));  // At 0, 23, 46, 70, 93 and 116 ms.
  for (const auto& [text, fault] :
       {std::pair{"\n", "1.pv: the file is empty"}, {"50\n440", "1.pv: line 2"}, {"0.02 50\n", "1.pv: line 1"}}) {
    write_file(folder_ / "1.pv", text);
    EXPECT_THAT(find_recordings(set, Split::kTrain).faults.at("1"), HasSubstr(fault));
  }
}

TEST(ShardPlans, EachRoundHasEverySongAndEachShardEverySet) {
  EXPECT_TRUE(rc::check([] {
    Config config{.sets = std::vector<DataSet>(*rc::gen::inRange(1, 4))};
    std::vector<StoredSong> songs;
    for (const DataSet& set : config.sets) {
      for (int i = *rc::gen::inRange(1, 30); i > 0; --i) {
        songs.push_back({.set = &set, .header = {.frames = *rc::gen::inRange<std::size_t>(1, 10000)}});
      }
    }
    config.train.memory_gb = *rc::gen::inRange(1, 100) * 1e-3;
    const ShardPlan plan(songs, config);
    const std::size_t round = *rc::gen::inRange(0, 5);
    std::set<const StoredSong*> heard;
    for (std::size_t shard = 0; shard < plan.shards(); ++shard) {
      std::set<const DataSet*> sets;
      for (const StoredSong* song : plan.songs_of(round * plan.shards() + shard)) {
        heard.insert(song);
        sets.insert(song->set);
      }
      RC_ASSERT(sets.size() == config.sets.size());
    }
    RC_ASSERT(heard.size() == songs.size());
  }));
}

TEST(ShardPlans, ThirtyHoursKeepToTheDefaultMemoryAndAreDealtAfreshEachRound) {
  Config config{.sets = {{}}};
  std::vector<StoredSong> songs;
  songs.reserve(500);
  for (std::size_t i = 0; i < 500; ++i) songs.push_back({.set = &config.sets[0], .header = {.frames = 4300 + 20 * i}});
  config.train.steps = 100;
  const ShardPlan plan(songs, config);
  for (std::size_t turn = 0; turn < 2 * plan.shards(); ++turn) {
    std::size_t bytes = 0;
    for (const StoredSong* song : plan.songs_of(turn)) bytes += song->header.frames * (2 * kBins + sizeof(FrameTarget));
    EXPECT_LT(bytes, 0.5e9);
  }
  EXPECT_THAT(plan.songs_of(0), testing::Not(testing::UnorderedElementsAreArray(plan.songs_of(plan.shards()))));
  EXPECT_GE(plan.turn_of(99), plan.shards() - 1);
}

}  // namespace
}  // namespace neume
