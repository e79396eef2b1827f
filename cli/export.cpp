#include <memory>

#include "base/error.h"
#include "cli/command.h"
#include "infer/checkpoint.h"

namespace neume::cli {

Action export_command(CLI::App& app) {
  struct Options {
    std::string model;
    std::filesystem::path output;
    bool fp16 = false;
  };
  const auto options = std::make_shared<Options>();
  app.add_option("MODEL", options->model, "A checkpoint file, or a shipped model's name")->required();
  app.add_option("-o,--output", options->output, "A .safetensors file")->required();
  app.add_flag("--fp16", options->fp16, "Store the weights in half the space, as the shipped models do");
  return [options] {
    const std::filesystem::path& output = options->output;
    if (output.extension() != ".safetensors") fail<UsageError>("{}: give -o a .safetensors file", output.string());
    const std::filesystem::path input = find_checkpoint(options->model);
    if (std::error_code absent; std::filesystem::equivalent(input, output, absent)) {
      fail<UsageError>("{}: it is an input, which is never replaced", output.string());
    }
    write_checkpoint(output, read_checkpoint(input), options->fp16 ? Storage::kFloat16 : Storage::kFloat32);
    return kSuccess;
  };
}

}  // namespace neume::cli
