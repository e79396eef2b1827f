#include "cli/train_options.h"

namespace neume::cli {

Action prepare_command(CLI::App& app) {
  const auto config = std::make_shared<ConfigRequest>();
  add_config(app, *config);
  app.footer("Example:\n  neume prepare configs/mir-st500.yaml");
  return [config] {
    print(train_commands().prepare(*config));
    return kSuccess;
  };
}

}  // namespace neume::cli
