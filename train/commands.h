#pragma once

#include <filesystem>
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
  std::string model;  ///< A shipped model's name, or a checkpoint file.
  ConfigRequest config;
  std::string split;
  std::vector<std::string> sets;  ///< If empty, all.
};

struct Prepared {
  std::string text;
  bool has_faults = false;  ///< Whether a song that has audio was skipped.
};

/// Each returns the text to show.
struct TrainCommands {
  Prepared (*prepare)(const ConfigRequest& config);
  std::string (*train)(const ConfigRequest& config, bool resume);
  std::string (*tune)(const ScoringRequest& request, const std::filesystem::path& output);
  std::string (*benchmark)(const ScoringRequest& request, bool json);
};

inline const TrainCommands& train_commands() {
  return *static_cast<const TrainCommands*>(load_symbol("neume_train", "neume_train_commands"));
}

}  // namespace neume
