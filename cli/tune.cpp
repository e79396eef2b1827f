#include "base/error.h"
#include "cli/train_options.h"

namespace neume::cli {

Action tune_command(CLI::App& app) {
  struct Options {
    ScoringRequest request;
    std::filesystem::path output;
  };
  const auto options = std::make_shared<Options>();
  add_scoring(app, options->request, "train");
  app.add_option("-o,--output", options->output, "The tuned checkpoint; by default MODEL's name with .tuned in it");
  app.footer("Example:\n  neume tune runs/mir-st500/last.safetensors configs/mir-st500.yaml -o mine.safetensors");
  return [options] {
    std::filesystem::path output = options->output;
    if (output.empty()) {
      output = std::filesystem::path(options->request.model).replace_extension(".tuned.safetensors");
      if (std::filesystem::exists(output))
        fail("{}: it exists already; name it with -o to replace it", output.string());
    }
    print(train_commands().tune(options->request, output));
    return kSuccess;
  };
}

}  // namespace neume::cli
