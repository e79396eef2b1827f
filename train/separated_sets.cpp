#include "train/separated_sets.h"

#include <fmt/ranges.h>

#include <cstdio>
#include <map>
#include <optional>
#include <system_error>

#include "audio/input_file.h"
#include "audio/reader.h"
#include "audio/writer.h"
#include "base/failures.h"
#include "base/process.h"
#include "base/progress.h"
#include "infer/separator.h"
#include "train/placeholders.h"
#include "train/store_folder.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

/// Runs a program without a shell, with all that it prints going to `log`. Returns why it failed, or nothing.
std::string run_program(std::vector<std::string> command, const fs::path& log) {
  const FileHandle input{std::fopen("/dev/null", "rbe"), std::fclose},
      output{std::fopen(log.c_str(), "wbe"), std::fclose};
  if (!input || !output) fail_to_write(log.string());
  try {
    const std::string failure =
        Process(std::move(command), {fileno(input.get()), fileno(output.get()), fileno(output.get())}).wait();
    return failure.empty() ? failure : fmt::format("{}; see {}", failure, log.string());
  } catch (const std::system_error& error) {
    return fmt::format("did not start: {}", error.what());
  }
}

void copy_audio(const fs::path& from, const ReadOptions& options, const fs::path& to) {
  AudioReader reader(from, options);
  AudioWriter writer(to);
  std::vector<float> block(1 << 16);
  while (const std::size_t count = reader.read(block)) writer.write(std::span(block).first(count));
  writer.commit();
}

/// After a failure, what the program wrote stays beside `voice` until the next try.
void separate_outside(const DataSet& set, const fs::path& mix, const fs::path& voice) {
  const fs::path work = fs::absolute(voice) += ".work";
  const fs::path folder = work / "output";
  const fs::path log = work / "log.txt";
  fs::remove_all(work);
  fs::create_directories(folder);
  // An absolute path cannot be taken for an option.
  const Placeholders placeholders{
      {"{input}", fs::absolute(mix).string()}, {"{name}", mix.stem().string()}, {"{folder}", folder.string()}};
  std::vector<std::string> command = set.separate.command;
  for (std::string& argument : command) argument = fill(argument, placeholders);
  const fs::path result = fill(set.separate.voice, placeholders);

  std::string failure = run_program(command, log);
  if (failure.empty() && !fs::exists(result)) {
    failure =
        fmt::format("wrote no {}; check sets.{}.separate.voice, and see {}", result.string(), set.name, log.string());
  }
  if (!failure.empty()) fail("{}: {} {}", mix.string(), command.front(), failure);
  copy_audio(result, {.channel = set.channel}, voice);
  fs::remove_all(work);
}

/// Why the audio cannot be read to its end, if it cannot.
std::optional<std::string> fault_of_mix(const fs::path& mix) {
  return failure_of([&] {
    AudioReader reader(mix);
    std::vector<float> block(1 << 16);
    while (reader.read(block) == block.size()) continue;
  });
}

}  // namespace

Recordings prepare_recordings(const Config& config, const DataSet& set, Split split) {
  Recordings recordings = find_recordings(set, split);
  const SeparateOptions& options = set.separate;
  if (!options.wanted() || recordings.present.empty()) return recordings;

  const bool outside = options.model.empty();
  // A checkpoint is known by its content, since each build copies the shipped ones afresh.
  const std::string method =
      outside ? fmt::format("{} into {:?}", options.command, options.voice)
              : fmt::format("checkpoint {:x}", std::hash<std::string>()(read_file(find_checkpoint(options.model))));
  std::unique_ptr<Separator> separator;
  const auto update_voice = [&](const fs::path& mix, const fs::path& voice) {
    const fs::path stamp = fs::path(voice) += ".source";
    const std::string source = fmt::format("{}, channel {}, {}\n", fingerprint(mix), set.channel, method);
    if (fs::exists(voice) && fs::exists(stamp) && read_file(stamp) == source) return;

    fs::remove(stamp);
    if (outside) {
      separate_outside(set, mix, voice);
    } else {
      if (!separator) {
        separator = make_separator(read_checkpoint(find_checkpoint(options.model)), config.device, config.threads);
      }
      copy_audio(mix, {.channel = set.channel, .filter = std::bind_front(voice_of, std::ref(*separator))}, voice);
    }
    write_file(stamp, source);
  };

  const fs::path folder = config.store / "voices" / set.name;
  const FolderTurn turn(folder);
  Progress progress("Separating " + set.name);
  std::map<std::string, std::string> faults;
  for (double done = 0; Recording& recording : recordings.present) {
    progress.update(done++ / static_cast<double>(recordings.present.size()));
    const fs::path mix = std::exchange(recording.audio, folder / name_of(kSplits, split) / (recording.id + ".wav"));
    try {
      update_voice(mix, recording.audio);
    } catch (const Error&) {
      const auto fault = fault_of_mix(mix);
      if (!fault) throw;  // The separator or the store has failed, as it would for every song.
      faults[recording.id] = *fault;
    }
  }
  for (const auto& [id, fault] : faults) recordings.skip(id, fault);
  return recordings;
}

std::string describe(const SeparateOptions& separate) {
  return separate.model.empty() ? separate.command.front() : separate.model;
}

}  // namespace neume
