#include <memory>

#include "base/failures.h"
#include "base/files.h"
#include "base/read_files.h"
#include "cli/command.h"
#include "export/onnx.h"
#include "infer/checkpoint.h"
#include "infer/engines.h"

namespace neume::cli {
namespace {

struct ExportOptions {
  std::string model;
  std::filesystem::path output;
  bool fp16 = false;
};

void export_model(const ExportOptions& options) {
  const std::filesystem::path& output = options.output;
  const bool onnx = output.extension() == ".onnx";
  if (!onnx && output.extension() != ".safetensors") {
    fail<UsageError>("{}: give -o a .onnx or .safetensors file", output.string());
  }
  if (onnx && options.fp16) fail<UsageError>("--fp16 is for .safetensors files; ONNX files hold fp32");
  const std::filesystem::path input = find_checkpoint(options.model);
  ReadFiles{input}.refuse(output);
  const Checkpoint checkpoint = read_checkpoint(input);
  std::string bytes;
  naming(input.string(), [&] {
    if (onnx) {
      bytes = format_onnx(checkpoint);
    } else if (has_fused_engine(checkpoint)) {
      make_fused_model(checkpoint, {Device::cpu(1), true, 1});  // Refuses weights that do not fit.
    }
  });
  if (onnx) return write_file(output, bytes);
  write_checkpoint(output, checkpoint, options.fp16 ? Storage::kFloat16 : Storage::kFloat32);
}

}  // namespace

Action export_command(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  app.add_option("MODEL", options->model, "A checkpoint file, or a shipped model's name")->required();
  app.add_option("-o,--output", options->output, "A .onnx or .safetensors file")->required();
  app.add_flag("--fp16", options->fp16, "Store safetensors in half the space, as the shipped models do");
  app.footer(
      "Examples:\n"
      "  neume export harmonic -o harmonic.onnx\n"
      "  neume export runs/mine/best.safetensors --fp16 -o mine.safetensors");
  return [options] {
    export_model(*options);
    return kSuccess;
  };
}

}  // namespace neume::cli
