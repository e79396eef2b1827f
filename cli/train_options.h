#pragma once

#include "cli/command.h"
#include "train/commands.h"

/// The arguments that the commands which read a config share.
namespace neume::cli {

inline void add_config(CLI::App& app, ConfigRequest& config) {
  app.add_option("CONFIG", config.path, "A YAML config")->required();
  app.add_option("SETTING", config.overrides, "KEY=VALUE pairs that replace the config's, such as train.steps=1000");
}

inline void add_scoring(CLI::App& app, ScoringRequest& request, const std::string& default_split) {
  app.add_option("MODEL", request.model,
                 "A checkpoint file, a shipped model's name, or notes or frame outputs made elsewhere")
      ->required();
  add_config(app, request.config);
  request.split = default_split;
  app.add_option("--split", request.split, "The split to score")
      ->check(CLI::IsMember({"train", "valid", "test"}))
      ->capture_default_str();
  app.add_option("--set", request.sets, "Only this data set; may be repeated")->allow_extra_args(false);
}

}  // namespace neume::cli
