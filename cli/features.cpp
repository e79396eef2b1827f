#include "infer/features.h"

#include <memory>

#include "base/error.h"
#include "cli/batch.h"
#include "neume/transcriber.h"

namespace neume::cli {
namespace {

struct FeaturesArguments {
  BatchArguments batch;
  RunOptions run;
  Job job;
};

int features(FeaturesArguments& arguments) {
  const Inputs inputs = find_inputs(arguments.batch.audio);
  const DeviceChoice device = parse_device(arguments.run.device);
  Destination destination(arguments.batch.output);
  destination.extension = ".npy";
  // The number of frames heads the file, and is known only at the end.
  if (destination.kind == Destination::Kind::kStandardOutput) fail<UsageError>("give -o a .npy file or a folder");
  if (destination.is_single() && inputs.files.size() > 1) fail<UsageError>("for many recordings, give -o a folder");
  Batch batch("Computing features", inputs, {&destination, 1}, arguments.batch.force);

  Job& job = arguments.job;
  std::vector<std::filesystem::path> outputs;
  for (const Input& input : batch.inputs()) {
    job.sources.push_back({input.path});
    outputs.push_back(destination.path_for(input));
  }
  job.on_error = [&](std::size_t, const std::string& message) { batch.report_failure(message); };
  job.on_progress = std::bind_front(&Batch::advance, &batch);
  write_features(job, outputs, device, arguments.run.threads);
  return batch.exit_code();
}

}  // namespace

Action features_command(CLI::App& app) {
  const auto arguments = std::make_shared<FeaturesArguments>();
  arguments->batch.declare(app, "A .npy file or a folder (default: beside each input)");
  declare_channel(app, arguments->job.channel);
  declare_machine(app, arguments->run.device, arguments->run.threads);
  app.footer("Examples:\n  neume features song.mp3 -o song.npy\n  neume features songs/ -o features/");
  return [arguments] { return features(*arguments); };
}

}  // namespace neume::cli
