#include "cli/train_options.h"

namespace neume::cli {

Action prepare_command(CLI::App& app) {
  const auto config = std::make_shared<ConfigRequest>();
  add_config(app, *config);
  app.footer(
      "Only songs that are new or have changed are computed. A broken song is skipped, and the exit code is then 1.\n\n"
      "Examples:\n"
      "  neume prepare configs/mir-st500.yaml\n"
      "  neume prepare configs/sets/tonas.yaml sets.tonas.folder=/corpora/TONAS\n"
      "  neume prepare configs/sets/folder.yaml sets.songs.folder=recordings");
  return [config] {
    const Prepared prepared = train_commands().prepare(*config);
    print(prepared.text);
    return prepared.has_faults ? kInputFailed : kSuccess;
  };
}

}  // namespace neume::cli
