#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/installation.h"

/// The way into this library for a program that does not link it, and so does not load LibTorch until it must.
namespace neume {

struct ConfigRequest {
  std::filesystem::path path;
  std::vector<std::string> overrides;
};

struct ScoringRequest {
  std::string model;  ///< A shipped model's name, a checkpoint file, or outputs made elsewhere.
  ConfigRequest config;
  std::string split;
  std::vector<std::string> sets;  ///< If empty, all.
};

struct TuneRequest : ScoringRequest {
  std::filesystem::path output, plot;
  bool fit_shift = false;
};

struct BenchmarkRequest : ScoringRequest {
  std::string against;  ///< A second model, if any.
  bool with_train = false;
  std::optional<float> onset_threshold, silence_threshold;
  std::optional<double> shift_s;
  bool json = false;
  std::vector<std::filesystem::path> outputs;  ///< Each gets JSON or text, by its extension.
};

/// What `benchmark` has to say, in both forms.
struct Findings {
  std::string text, json;
};

struct Prepared {
  std::string text;
  bool has_faults = false;  ///< Whether a song that has audio was skipped.
};

/// Each returns the text to show.
struct TrainCommands {
  Prepared (*prepare)(const ConfigRequest& config);
  std::string (*train)(const ConfigRequest& config, bool resume);
  std::string (*tune)(const TuneRequest& request);
  std::string (*benchmark)(const BenchmarkRequest& request);
};

inline const TrainCommands& train_commands() {
  return *static_cast<const TrainCommands*>(load_symbol("neume_train", "neume_train_commands"));
}

}  // namespace neume
