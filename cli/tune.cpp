#include "cli/train_options.h"

namespace neume::cli {

Action tune_command(CLI::App& app) {
  const auto request = std::make_shared<TuneRequest>();
  add_scoring(app, *request, "train");
  app.add_option("-o,--output", request->output, "The tuned checkpoint; by default MODEL's name with .tuned in it");
  app.add_flag("--fit-shift", request->fit_shift, "Also fit a constant shift of the notes' times");
  app.add_option("--plot", request->plot, "Also draw the curves in this SVG file");
  app.footer(
      "Examples:\n"
      "  neume tune harmonic configs/mir-st500.yaml --fit-shift -o mine.safetensors --plot curves.svg\n"
      "  neume tune my-outputs/ configs/mir-st500.yaml");
  return [request] {
    print(train_commands().tune(*request));
    return kSuccess;
  };
}

}  // namespace neume::cli
