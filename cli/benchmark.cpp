#include "cli/train_options.h"

namespace neume::cli {

Action benchmark_command(CLI::App& app) {
  const auto request = std::make_shared<BenchmarkRequest>();
  add_scoring(app, *request, "test");
  app.add_option("--against", request->against, "A second model, for Table 4 and a paired test");
  app.add_flag("--with-train", request->with_train, "Also score the training split, as Table 2 does");
  app.add_option("--onset-threshold", request->onset_threshold, "Default: the checkpoint's, or 0.5")
      ->check(CLI::Range(0.0, 1.0));
  app.add_option("--silence-threshold", request->silence_threshold, "Default: the checkpoint's, or 0.5")
      ->check(CLI::Range(0.0, 1.0));
  app.add_option("--shift", request->shift_s, "Seconds to add to MODEL's times. Default: the checkpoint's, or 0")
      ->check(CLI::Range(-10.0, 10.0));
  app.add_flag("--json", request->json, "Print JSON in place of Markdown");
  app.add_option("-o,--output", request->outputs, "Also write to this .md or .json file; may be repeated")
      ->allow_extra_args(false);
  app.footer(
      "Examples:\n"
      "  neume benchmark runs/mir-st500/last.safetensors configs/mir-st500.yaml --against baseline -o tables.md\n"
      "  neume benchmark my-notes.json configs/mir-st500.yaml --set mir-st500");
  return [request] {
    print(train_commands().benchmark(*request));
    return kSuccess;
  };
}

}  // namespace neume::cli
