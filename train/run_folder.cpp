#include "train/run_folder.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/failures.h"
#include "base/files.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfig = "config.yaml";
constexpr const char* kState = "state.safetensors";
constexpr const char* kLast = "last.safetensors";
constexpr const char* kBest = "best.safetensors";
constexpr const char* kRunStateKey = "neume_run";

RunState parse_run_state(Safetensors file, const Config& config) {
  if (!file.metadata.contains(kRunStateKey)) fail("not the state of a run: it has no '{}' metadata", kRunStateKey);
  const auto metadata = nlohmann::json::parse(file.metadata.at(kRunStateKey));
  if (const int version = metadata.at("format_version"); version > RunState::kFormatVersion) {
    fail("run state format {} is newer than this Neume reads ({}); upgrade Neume", version, RunState::kFormatVersion);
  }
  if (metadata.at("config") != config.resolved) fail("it does not match this run: it was saved under other settings");
  RunState state{.step = metadata.at("step"),
                 .finished = metadata.at("finished"),
                 .earlier_data = metadata.at("earlier_data"),
                 .arrays = std::move(file.arrays)};
  if (state.step < 0 || state.step > config.train.steps) fail("damaged run state: its step is {}", state.step);
  if (metadata.contains("best_score")) state.best_score = metadata.at("best_score").get<double>();
  return state;
}

}  // namespace

fs::path run_state_file(const Config& config) { return config.run / kState; }

fs::path last_checkpoint_file(const Config& config) { return config.run / kLast; }

RunState read_run_state(const Config& config) {
  const fs::path path = run_state_file(config);
  if (!fs::exists(path)) return {};
  Safetensors file = read_safetensors(path);
  try {
    return naming(path.string(), [&] { return parse_run_state(std::move(file), config); });
  } catch (const nlohmann::json::exception& error) {
    fail("{}: damaged run state: {}", path.string(), error.what());
  }
}

RunFolder::RunFolder(const Config& config, bool resume)
    : folder_(config.run),
      config_(config.resolved),
      lock_(folder_, {}, [&] { fail("{}: another process is training this run", folder_.string()); }) {
  if (std::error_code why; !fs::create_directories(folder_, why) && why) fail_to_write(folder_.string(), why.value());
  const auto holds = [&](const char* name) { return fs::exists(folder_ / name); };
  if (std::ranges::none_of(std::array{kConfig, MetricsLog::kLines, kState, kLast, kBest}, holds)) return;
  if (!resume) fail("{}: it holds a run already; continue it with --resume, or set run=FOLDER", folder_.string());
  if (read_file(folder_ / kConfig) != config_) {
    fail("{}: the run was started with other settings; resume it with this file", (folder_ / kConfig).string());
  }
  if ((holds(kLast) || holds(kBest)) && !holds(kState)) {
    fail("{}: it is missing, so the run cannot go on; start a new one with start_from", (folder_ / kState).string());
  }
  // What a kill during a save left behind.
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (is_unfinished_file(path)) fs::remove(path);
  }
}

MetricsLog RunFolder::begin(int step) const {
  write_file(folder_ / kConfig, config_);
  if (step == 0) write_state({});  // So that checkpoints never stand without a state.
  return {folder_, step};
}

void RunFolder::save(const RunState& state, const Checkpoint& checkpoint, bool is_best) const {
  // The state goes last: a run stopped in between repeats these steps and writes the same checkpoints again.
  if (is_best) write_checkpoint(folder_ / kBest, checkpoint);
  write_checkpoint(folder_ / kLast, checkpoint);
  write_state(state);
}

std::string RunFolder::finish(RunState state, const Checkpoint& last,
                              const std::function<std::string(Checkpoint&)>& finish_checkpoint) const {
  std::string report, line;
  std::optional<Checkpoint> finished;
  for (const char* name : {kLast, kBest}) {
    const fs::path path = folder_ / name;
    if (!fs::exists(path)) continue;
    // Only the weights are taken from the file, which a run stopped here may have finished already.
    if (Arrays weights = read_checkpoint(path).weights; !finished || weights != finished->weights) {
      finished = last;
      finished->weights = std::move(weights);
      line = finish_checkpoint(*finished);
    }
    write_checkpoint(path, *finished);
    if (!line.empty()) report += fmt::format("{}: {}\n", path.string(), line);
  }
  state.finished = true;
  write_state(state);
  return report;
}

void RunFolder::write_state(const RunState& state) const {
  nlohmann::json metadata = {{"format_version", RunState::kFormatVersion},
                             {"config", config_},
                             {"step", state.step},
                             {"finished", state.finished},
                             {"earlier_data", state.earlier_data}};
  if (state.best_score) metadata["best_score"] = *state.best_score;
  write_safetensors(folder_ / kState, {state.arrays, {{kRunStateKey, metadata.dump()}}}, Storage::kFloat32);
}

}  // namespace neume
