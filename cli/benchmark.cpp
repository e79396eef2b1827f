#include "cli/train_options.h"

namespace neume::cli {

Action benchmark_command(CLI::App& app) {
  const auto request = std::make_shared<ScoringRequest>();
  add_scoring(app, *request, "test");
  const CLI::Option* json = app.add_flag("--json", "Print JSON, with an entry for each set");
  app.footer("Example:\n  neume benchmark efficientnet configs/mir-st500.yaml --split test");
  return [request, json] {
    print(train_commands().benchmark(*request, json->as<bool>()));
    return kSuccess;
  };
}

}  // namespace neume::cli
