#include <algorithm>
#include <array>
#include <memory>

#include "audio/reader.h"
#include "audio/writer.h"
#include "base/error.h"
#include "cli/batch.h"
#include "infer/separator.h"
#include "neume/transcriber.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

struct SeparateArguments {
  BatchArguments batch;
  RunOptions run;
  int channel = -1;
};

void write_stems(Separator& separator, AudioReader& mix, const fs::path& voice_path, const fs::path& backing_path,
                 const std::function<void(double fraction)>& on_progress) {
  Separation separation(separator, std::bind_front(&AudioReader::read, &mix));
  StemBlock block = separation.next();
  AudioWriter voice(voice_path);
  AudioWriter backing(backing_path);
  for (double done_s = 0; !block.voice.empty(); block = separation.next()) {
    voice.write(block.voice);
    backing.write(block.backing);
    done_s += static_cast<double>(block.voice.size()) / kSampleRateHz;
    on_progress(done_s / std::max(done_s, mix.expected_s()));
  }
  voice.commit();
  backing.commit();
}

int separate(const SeparateArguments& arguments) {
  const Inputs inputs = find_inputs(arguments.batch.audio);
  std::array stems{Destination(arguments.batch.output), Destination(arguments.batch.output)};
  auto& [voice, backing] = stems;
  if (voice.is_single()) fail<UsageError>("a recording gives two files; give -o a folder, with / after its name");
  voice.extension = ".voice.wav";
  backing.extension = ".backing.wav";
  const fs::path model = find_checkpoint(arguments.run.separator);
  Batch batch("Separating", inputs, stems, arguments.batch.force, {&model, 1});
  const Checkpoint checkpoint = read_checkpoint(model);
  const Workforce force = batch.workforce(arguments.run.device, arguments.run.threads);
  std::vector<std::unique_ptr<Separator>> separators(force.workers);
  for (auto& separator : separators) separator = make_separator(checkpoint, force.device, force.threads_each);

  const auto count = static_cast<double>(batch.inputs().size());
  batch.for_each(force.workers, [&](std::size_t index, int worker) {
    const Input& input = batch.inputs()[index];
    AudioReader mix(input.path, {.channel = arguments.channel});
    write_stems(*separators[worker], mix, voice.path_for(input), backing.path_for(input), [&](double fraction) {
      if (force.workers == 1) batch.advance((static_cast<double>(index) + fraction) / count);
    });
  });
  return batch.exit_code();
}

}  // namespace

Action separate_command(CLI::App& app) {
  const auto arguments = std::make_shared<SeparateArguments>();
  arguments->batch.declare(app, "A folder for NAME.voice.wav and NAME.backing.wav (default: beside each input)");
  app.add_option("--model", arguments->run.separator, "A shipped separator or a checkpoint file")
      ->capture_default_str();
  declare_channel(app, arguments->channel);
  declare_machine(app, arguments->run.device, arguments->run.threads);
  app.footer("Example:\n  neume separate song.mp3 -o stems/");
  return [arguments] { return separate(*arguments); };
}

}  // namespace neume::cli
