#include "infer/pipeline.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "infer/features.h"
#include "infer/separator.h"
#include "kernels/level.h"
#include "tests/infer/stand_in_model.h"
#include "tests/kernels/backends.h"
#include "tests/support/errors.h"

namespace neume {
namespace {

using Floats = std::vector<float>;
constexpr Context kContext = StandInModel::kContext;

/// Noise whose loudness changes every few frames, so that the running level keeps changing too.
Floats clip(std::size_t samples, float gain = 1) {
  std::minstd_rand random(samples + 1);
  const auto uniform = [&] { return static_cast<float>(random()) / 0x1p31F; };
  Floats values(samples);
  float loudness = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    if (i % 7000 == 0) loudness = gain * std::pow(uniform(), 6.0F);
    values[i] = loudness * (uniform() - 0.5F);
  }
  return values;
}

/// The kernel on a whole recording.
Floats whole_cqt(Floats samples, float gain, Cqt::Output output = Cqt::Output::kMagnitude) {
  const std::size_t rows = frame_count(samples.size());
  samples.resize(rows * kHopSamples);
  Floats frames(rows * Stages{.cqt = output}.width());
  Cqt(Device::cpu(1), rows, output)(samples, Floats(rows, gain), frames);
  return frames;
}

/// What the stand-in says of a whole recording, with no chunks.
Floats whole_outputs(const Floats& samples, Level level) {
  float peak = 1e-20F;
  for (const float sample : samples) peak = std::max(peak, std::abs(sample));
  Floats frames = whole_cqt(samples, level == Level::kPeak ? 1 / peak : 1);
  Floats peaks(frames.size() / kBins);
  if (level == Level::kRunning) divide_by_running_level(frames, 1, peaks, Device::cpu(1));
  frames.insert(frames.begin(), kContext.past * kBins, 0.0F);
  frames.insert(frames.end(), kContext.future * kBins, 0.0F);
  Floats outputs(peaks.size() * StandInModel::kOutputs);
  StandInRules rules;
  StandInModel(rules, frames.size()).run(frames, outputs);
  return outputs;
}

class Keeper : public Sink<float> {
 public:
  explicit Keeper(Floats& result) : result_(result) {}
  void push(std::span<const float> values) override { kept_.append_range(values); }
  void finish() override { result_ = kept_; }

 private:
  Floats& result_;
  Floats kept_;
};

std::vector<Floats> run(Pipeline& pipeline, const std::vector<Floats>& clips, Job job = {}) {
  for (const Floats& samples : clips) job.sources.push_back(AudioSource::of(samples, kSampleRateHz));
  std::vector<Floats> results(clips.size());
  pipeline.run(job, [&](std::size_t index) { return std::make_unique<Keeper>(results[index]); });
  return results;
}

/// Quiet and loud, empty, and ending on, before and after a hop.
const std::vector<Floats>& clips() {
  static const std::vector<Floats> all{
      clip(900 * 1024 + 5, 100), clip(0),      clip(7),    clip(30000, 0.01F), clip(1023), clip(300 * 1024), clip(1024),
      clip(500 * 1024 - 1),      Floats(5000), clip(40000)};
  return all;
}

void expect_whole(const std::vector<Floats>& results, Level level) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(close_to(results[i], whole_outputs(clips()[i], level), 1e-6)) << "clip " << i;
  }
}

constexpr Layout kOneByOne{.workers = 2, .lanes = 2, .lane_threads = 3, .tape_rows = 400};
/// A GPU's layout in small.
constexpr Layout kBatched{.workers = 5, .lanes = 2, .lane_threads = 2, .tape_rows = 512, .batched = true};

TEST(Pipeline, ChunksAndBatchesGiveWhatTheWholeRecordingGives) {
  for (const Level level : {Level::kPeak, Level::kRunning}) {
    for (const Layout& layout : {kOneByOne, kBatched, Layout{.tape_rows = 40, .batched = true}}) {
      StandInRules rules;
      Pipeline pipeline(stand_in_stages(rules, level), layout);
      expect_whole(run(pipeline, clips()), level);
      expect_whole(run(pipeline, {clips()[0]}), level);
    }
  }
}

TEST(Pipeline, ABatchedTapeSpansRecordings) {
  StandInRules rules;
  Pipeline pipeline(stand_in_stages(rules, Level::kPeak), Layout{.tape_rows = 512, .batched = true});
  run(pipeline, std::vector(10, clip(5000)));
  EXPECT_EQ(rules.runs, 1);
}

TEST(Pipeline, TheCpuSpendsTheModelOnNoGapOrPadding) {
  StandInRules rules;
  Pipeline pipeline(stand_in_stages(rules, Level::kRunning), {DeviceChoice::Kind::kCpu}, 2);
  run(pipeline, std::vector(10, clip(5000)));
  EXPECT_EQ(rules.rows_run, 10 * (frame_count(5000) + kContext.total()));
}

TEST(Pipeline, RunningOutOfMemoryShrinksTheBatchAndLosesNothing) {
  for (auto limit : {&StandInRules::most_rows_built, &StandInRules::most_rows_run}) {
    StandInRules rules;
    rules.*limit = 200;
    Pipeline pipeline(stand_in_stages(rules, Level::kRunning), kBatched);
    expect_whole(run(pipeline, clips()), Level::kRunning);

    rules.*limit = 10;
    Pipeline starved(stand_in_stages(rules, Level::kRunning), kBatched);
    EXPECT_THROW(run(starved, clips()), OutOfMemory);
  }
}

TEST(Pipeline, ARangeGivesThoseFramesOfTheWhole) {
  StandInRules rules;
  Pipeline pipeline(stand_in_stages(rules, Level::kRunning), kOneByOne);
  const Floats whole = whole_outputs(clips()[0], Level::kRunning);
  for (const FrameRange range : {FrameRange{0, 1}, {20, 700}, {400, 2000}, {900, 901}}) {
    const auto expected =
        std::span(whole).first(std::min<std::size_t>(3 * range.end, whole.size())).subspan(3 * range.begin);
    EXPECT_TRUE(close_to(run(pipeline, {clips()[0]}, {.frames = range})[0], expected, 1e-6)) << range.begin;
  }
  EXPECT_THAT([&] { run(pipeline, {clips()[0]}, {.frames = {901, 950}}); }, fails_with("ends at 20.90 s, before"));
}

TEST(Pipeline, ARecordingThatFailsLeavesTheRestAlone) {
  auto damaged = clips();
  damaged[0][800 * 1024] = damaged[3][0] = kPoison;
  for (const Layout& layout : {kOneByOne, kBatched}) {
    StandInRules rules;
    Pipeline pipeline(stand_in_stages(rules, Level::kRunning), layout);
    std::multimap<std::size_t, std::string> errors;
    Floats progress;
    const auto results = run(pipeline, damaged,
                             {.on_error = [&](std::size_t i, const std::string& text) { errors.emplace(i, text); },
                              .on_progress = [&](double done) { progress.push_back(static_cast<float>(done)); }});
    EXPECT_THAT(errors, testing::ElementsAre(testing::Pair(0, testing::HasSubstr("18.576 s is NaN")), testing::Key(3)));
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_TRUE(
          close_to(results[i], errors.contains(i) ? Floats() : whole_outputs(clips()[i], Level::kRunning), 1e-6));
    }
    EXPECT_TRUE(std::ranges::is_sorted(progress));
    EXPECT_FLOAT_EQ(progress.back(), 1);
  }
}

TEST(Pipeline, AModelThatFailsEndsTheJobButNotThePipeline) {
  StandInRules rules{.broken = true};
  Pipeline pipeline(stand_in_stages(rules, Level::kPeak), kBatched);
  const Job job{.on_error = [](std::size_t, const std::string&) { FAIL() << "no recording is to blame"; }};
  EXPECT_THAT([&] { run(pipeline, clips(), job); }, fails_with("the model broke"));
  rules.broken = false;
  expect_whole(run(pipeline, clips()), Level::kPeak);
}

TEST(Features, AreTheKernelsFramesOnEveryDevice) {
  std::vector<Device> devices{Device::cpu(2)};
  if (!usable_gpus().empty()) devices.push_back(Device::cuda());
  for (const Device& device : devices) {
    for (const auto output : {Cqt::Output::kMagnitude, Cqt::Output::kComplex}) {
      for (const Floats& samples : {clip(0), clip(1024), clip(2100 * 1024 + 1)}) {
        EXPECT_TRUE(close_to(cqt_frames(samples, device, output), whole_cqt(samples, 1, output), 1e-5));
      }
    }
  }
}

TEST(Chunks, CoverARecordingAndGiveLanesEqualShares) {
  for (const int lanes : {1, 2, 3}) {
    for (std::int64_t frames = 1; frames < 700; ++frames) {
      std::vector<std::int64_t> shares(lanes);
      for (std::int64_t done = 0, turn = 0; done < frames; ++turn) {
        const std::int64_t size = std::min(next_chunk_frames(done, frames, 100, lanes), frames - done);
        ASSERT_TRUE(size >= 1 && size <= 100);
        shares[turn % lanes] += size;
        done += size;
      }
      EXPECT_LT(std::ranges::max(shares) - std::ranges::min(shares), lanes) << frames;
    }
  }
  EXPECT_EQ(next_chunk_frames(10, 2, 100, 2), 100) << "a length that was guessed too short must not make tiny chunks";
}

TEST(Chunks, TimesBecomeTheFramesWithinThem) {
  EXPECT_EQ(frames_between(0, std::numeric_limits<double>::infinity()), FrameRange());
  EXPECT_EQ(frames_between(60, 90), (FrameRange{2584, 3876}));
  for (const auto& [start, end] : {std::pair{-1.0, 5.0}, {5, 5}, {kPoison, 5}, {0, kPoison}}) {
    EXPECT_THROW(frames_between(start, end), UsageError);
  }
}

TEST(Layouts, NeverKeepMoreThreadsBusyThanAllowed) {
  for (const JobSize& job : {JobSize{1, 100}, {1, 100000}, {1, 100000, true}, {3, 100}, {500, 5000000}}) {
    for (int threads = 1; threads <= 20; ++threads) {
      const Layout cpu = cpu_layout(job, threads);
      int busy = cpu.workers - cpu.lanes;
      for (int lane = 0; lane < cpu.lanes; ++lane) busy += std::max(1, cpu.threads_of(lane));
      EXPECT_EQ(busy, threads);
      EXPECT_LE(gpu_layout(job, threads, 0, 1 << 30).workers, threads);
    }
  }
}

TEST(Layouts, AGpusBatchFollowsItsFreeMemory) {
  const JobSize folder{500, 5000000};
  const Layout large = gpu_layout(folder, 16, 0, std::size_t{80} << 30);
  EXPECT_EQ(large.workers, 16);
  EXPECT_GE(large.lanes, 2);
  EXPECT_LT(gpu_layout(folder, 16, 0, std::size_t{2} << 30).tape_rows, large.tape_rows);
}

TEST(Devices, AreReadFromTheirNames) {
  EXPECT_EQ(parse_device("cuda:3").index, 3);
  EXPECT_TRUE(takes_gpu(parse_device("cuda"), false));
  EXPECT_FALSE(takes_gpu(parse_device("cpu"), true));
  EXPECT_FALSE(takes_gpu(parse_device("auto"), false));
  EXPECT_EQ(takes_gpu(parse_device("auto"), true), !usable_gpus().empty());
  EXPECT_LT(cpu_seconds({1, 10000}, 3e6, 2), kRepaysGpuS);
  EXPECT_GT(cpu_seconds({500, 5000000}, 3e6, 16), kRepaysGpuS);
  EXPECT_EQ(separation_device("auto", 240, 2), "cpu");
  EXPECT_EQ(separation_device("auto", 36000, 2), "auto");
  EXPECT_EQ(separation_device("cuda:1", 1, 2), "cuda:1");
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THROW(parse_device(name), UsageError) << name;
  }
}

}  // namespace
}  // namespace neume
