#include "train/run_folder.h"

#include <fstream>

#include "base/files.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfig = "config.yaml";
constexpr const char* kLog = "metrics.jsonl";
constexpr const char* kState = "state.safetensors";
constexpr const char* kLast = "last.safetensors";
constexpr const char* kBest = "best.safetensors";

}  // namespace

RunFolder::RunFolder(const Config& config, bool resume) : folder_(config.run), config_(config.resolved) {
  const bool has_run = std::ranges::any_of(std::array{kConfig, kLog, kState, kLast, kBest},
                                           [&](const char* name) { return fs::exists(folder_ / name); });
  if (!has_run) return;
  if (!resume) fail("{}: it holds a run already; continue it with --resume, or set run=FOLDER", folder_.string());
  if (read_file(folder_ / kConfig) != config_) {
    fail("{}: the run was started with other settings; resume it with this file", (folder_ / kConfig).string());
  }
}

bool RunFolder::has_state() const { return fs::exists(folder_ / kState); }

std::optional<RunState> RunFolder::restore() {
  std::optional<RunState> state;
  const fs::path path = folder_ / kState;
  if (has_state()) {
    Safetensors file = read_safetensors(path);
    if (file.metadata["format_version"] != std::to_string(kFormatVersion)) {
      fail("{}: not a run state of format {}; a newer Neume may have written it", path.string(), kFormatVersion);
    }
    state = {std::stoi(file.metadata.at("step")), std::nullopt, std::move(file.arrays)};
    if (file.metadata.contains("best_score")) state->best_score = std::stod(file.metadata.at("best_score"));
    if (fs::exists(folder_ / kLog))
      log_ = read_file(folder_ / kLog).substr(0, std::stoul(file.metadata.at("log_bytes")));
  }
  write_file(folder_ / kConfig, config_);
  write_file(folder_ / kLog, log_);
  return state;
}

void RunFolder::log(const std::string& json_line) {
  log_ += json_line + "\n";
  std::ofstream out(folder_ / kLog, std::ios::app | std::ios::binary);
  if (!(out << json_line << '\n' << std::flush)) fail("{}: cannot write", (folder_ / kLog).string());
}

void RunFolder::save(const RunState& state, const Checkpoint& checkpoint, bool is_best) {
  // The state goes last: a run stopped in between repeats these steps and writes the same checkpoints again.
  if (is_best) write_checkpoint(folder_ / kBest, checkpoint);
  write_checkpoint(folder_ / kLast, checkpoint);
  Safetensors file{state.arrays,
                   {{"format_version", std::to_string(kFormatVersion)},
                    {"step", std::to_string(state.step)},
                    {"log_bytes", std::to_string(log_.size())}}};
  if (state.best_score) file.metadata["best_score"] = fmt::to_string(*state.best_score);
  write_safetensors(folder_ / kState, file, Storage::kFloat32);
}

}  // namespace neume
