#include "cli/train_options.h"

namespace neume::cli {

Action train_command(CLI::App& app) {
  const auto config = std::make_shared<ConfigRequest>();
  add_config(app, *config);
  const CLI::Option* resume = app.add_flag("--resume", "Go on from where the run was last saved");
  app.footer(
      "Examples:\n"
      "  neume train configs/mir-st500.yaml run=runs/short train.steps=10000\n"
      "  neume train runs/short/config.yaml --resume\n"
      "  mpirun -n 2 neume train configs/mir-st500.yaml device=cuda");
  return [config, resume] {
    print(train_commands().train(*config, resume->as<bool>()));
    return kSuccess;
  };
}

}  // namespace neume::cli
