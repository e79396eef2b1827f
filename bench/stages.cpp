// Times each stage alone. An iteration handles all of the input, and ends when the device has finished.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <numeric>

#include "audio/reader.h"
#include "base/error.h"
#include "infer/engines.h"
#include "kernels/cqt.h"
#include "kernels/level.h"
#include "kernels/windows.h"
#include "notes/metrics.h"
#include "notes/note_files.h"

namespace neume {
namespace {

constexpr const char* kUsage = R"(neume_stages [KEY=VALUE...] [--benchmark_...]
  audio=FILE                    for the stages decode, cqt, windows and model
  model=NAME|FILE               for the stage model
  reference=FILE estimate=FILE  for the stage metrics
  device=cpu|cuda  threads=N  precision=auto|fp32
  rows=N                        frames in one call of windows or model
)";

using Settings = std::map<std::string, std::string>;

Settings parse_settings(std::span<char*> arguments) {
  Settings settings = {{"audio", ""},     {"model", ""},    {"reference", ""},     {"estimate", ""},
                       {"device", "cpu"}, {"threads", "0"}, {"precision", "auto"}, {"rows", "2048"}};
  for (const std::string argument : arguments) {
    const std::size_t equals = argument.find('=');
    const auto setting = settings.find(argument.substr(0, equals));
    if (equals == std::string::npos || setting == settings.end()) fail("unknown argument {}\n{}", argument, kUsage);
    setting->second = argument.substr(equals + 1);
  }
  return settings;
}

/// A recording on a device, scaled to a peak of 1, and its CQT.
struct Recording {
  Recording(const std::string& path, const Device& device) : device(device) {
    std::vector<float> audio = read_audio(path);
    seconds = static_cast<double>(audio.size()) / kSampleRateHz;
    rows = frame_count(audio.size());
    audio.resize(rows * kHopSamples);
    const float peak = std::abs(std::ranges::max(audio, {}, [](float sample) { return std::abs(sample); }));
    samples = Buffer<float>(device, audio);
    gains = Buffer<float>(device, std::vector<float>(rows, peak > 0 ? 1 / peak : 1));
    frames = Buffer<float>(device, rows * kBins);
    Cqt(device, rows)(samples.span(), gains.span(), frames.span());
    device.synchronize();
  }

  Device device;
  double seconds = 0;
  std::size_t rows = 0;
  Buffer<float> samples, gains, frames;
};

void measure(benchmark::State& state, const Recording& recording, const std::function<void()>& work) {
  for ([[maybe_unused]] auto iteration : state) {
    work();
    recording.device.synchronize();
  }
  state.counters["real_time_multiple"] = {recording.seconds, benchmark::Counter::kIsIterationInvariantRate};
}

void decode(benchmark::State& state, const Recording& recording, const std::string& path) {
  std::vector<float> block(64 * kHopSamples);
  measure(state, recording, [&] {
    AudioReader reader(path);
    while (reader.read(block) == block.size()) benchmark::ClobberMemory();
  });
}

void cqt(benchmark::State& state, const Recording& recording) {
  Cqt transform(recording.device, recording.rows);
  const auto work = [&] { transform(recording.samples.span(), recording.gains.span(), recording.frames.span()); };
  work();
  recording.device.synchronize();
  measure(state, recording, work);
}

void windows(benchmark::State& state, const Recording& recording, std::size_t batch) {
  constexpr std::size_t kWindowSize = kBins * kWindowFrames;
  std::vector<std::int64_t> all(recording.rows);
  std::ranges::iota(all, 0);
  const Buffer<std::int64_t> centres(recording.device, all);
  const Buffer<float> gathered(recording.device, batch * kWindowSize);
  measure(state, recording, [&] {
    for (std::size_t first = 0; first < recording.rows; first += batch) {
      const std::size_t count = std::min(batch, recording.rows - first);
      gather_windows(recording.frames.span(), centres.span().subspan(first, count),
                     gathered.span().first(count * kWindowSize), recording.device);
    }
  });
}

void model(benchmark::State& state, const Recording& recording, const Checkpoint& checkpoint, bool force_fp32,
           std::size_t max_rows) {
  const Device& device = recording.device;
  const auto engine = make_fused_model(checkpoint, {device, force_fp32, max_rows});
  const std::size_t context = engine->context().total(), width = output_count(checkpoint.head);
  if (max_rows <= context) fail("rows is {}, but the model's context alone is {}", max_rows, context);

  const Buffer<float> frames(device, std::vector<float>((recording.rows + context) * kBins));
  device.copy(recording.frames.span(), frames.span().subspan(engine->context().past * kBins));
  const Buffer<float> peaks(device, recording.rows + context), outputs(device, max_rows * width);
  if (checkpoint.level == Level::kRunning) divide_by_running_level(frames.span(), 1, peaks.span(), device);

  const auto run_from = [&](std::size_t first) {
    const std::size_t count = std::min(max_rows - context, recording.rows - first);
    engine->run(frames.span().subspan(first * kBins, (count + context) * kBins), outputs.span().first(count * width));
    return count;
  };
  run_from(0);
  device.synchronize();
  measure(state, recording, device.record([&] {
    for (std::size_t first = 0; first < recording.rows;) first += run_from(first);
  }));
}

void metrics(benchmark::State& state, const std::vector<Note>& reference, const std::vector<Note>& estimate) {
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(score_notes(reference, estimate));
}

void add(const char* name, const std::function<void(benchmark::State&)>& stage) {
  benchmark::RegisterBenchmark(name, stage)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void run(const Settings& settings) {
  using benchmark::State;
  const std::string& audio = settings.at("audio");
  const auto is = [&](const char* key, const char* value, const char* otherwise) {
    return value_named(Names<bool, 2>{{{value, true}, {otherwise, false}}}, settings.at(key), key);
  };
  const Device device = is("device", "cuda", "cpu") ? Device::cuda() : Device::cpu(std::stoi(settings.at("threads")));
  const bool force_fp32 = is("precision", "fp32", "auto");
  const std::size_t rows = std::max(1, std::stoi(settings.at("rows")));

  std::optional<Recording> recording;
  if (!audio.empty()) {
    recording.emplace(audio, device);
    add("decode", [&](State& state) { decode(state, *recording, audio); });
    add("cqt", [&](State& state) { cqt(state, *recording); });
    add("windows", [&](State& state) { windows(state, *recording, rows); });
  }
  if (recording && !settings.at("model").empty()) {
    add("model", [&, checkpoint = read_checkpoint(find_checkpoint(settings.at("model")))](State& state) {
      model(state, *recording, checkpoint, force_fp32, rows);
    });
  }
  if (!settings.at("reference").empty()) {
    add("metrics", [reference = read_notes(settings.at("reference")), estimate = read_notes(settings.at("estimate"))](
                       State& state) { metrics(state, reference, estimate); });
  }
  if (benchmark::RunSpecifiedBenchmarks() == 0) fail("no stage to time\n{}", kUsage);
}

}  // namespace
}  // namespace neume

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    neume::run(neume::parse_settings(std::span(argv + 1, argc - 1)));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "neume_stages: %s\n", error.what());
    return 1;
  }
}
