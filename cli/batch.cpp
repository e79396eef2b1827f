#include "cli/batch.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <set>

#include "audio/folder.h"
#include "base/failures.h"
#include "base/files.h"
#include "base/read_files.h"
#include "infer/separator.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code left_to_the_writer;
  return fs::exists(fs::symlink_status(path, left_to_the_writer));
}

/// The same for every path to one place, whether or not a file is there.
fs::path identity(const fs::path& path) {
  std::error_code error;
  const fs::path found = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : found;
}

void check_nothing_is_lost(const std::vector<Input>& inputs, std::span<const Destination> destinations,
                           std::span<const fs::path> also_read) {
  ReadFiles read;
  for (const Input& input : inputs) read.add(input.is_standard() ? "/dev/stdin" : input.path);
  for (const fs::path& path : also_read) read.add(path);
  std::set<fs::path> written;
  for (const Destination& destination : destinations) {
    for (const Input& input : inputs) {
      if (destination.kind == Destination::Kind::kBeside && input.is_standard()) {
        fail<UsageError>("standard input has no folder to put a result in; give -o");
      }
      const fs::path path = destination.path_for(input);
      read.refuse(path);
      if (!written.insert(identity(path)).second) fail<UsageError>("{}: two results would go there", path.string());
      if (destination.is_single()) break;
    }
  }
}

/// Finds out now, and not after hours of work, that the file or folder the user named cannot be written.
void check_writable(const Destination& destination) {
  const bool file = destination.kind == Destination::Kind::kFile;
  if (!file && destination.kind != Destination::Kind::kFolder) return;
  if (std::error_code unknown; file && fs::is_other(destination.path, unknown)) return;
  fs::path folder = identity(file ? destination.path : destination.path / "file").parent_path();
  while (folder.has_relative_path() && !is_there(folder)) folder = folder.parent_path();
  if (access((folder / ".").c_str(), W_OK) != 0) {
    const int cause = errno;
    fail_to_write(destination.path.string(), cause);
  }
}

}  // namespace

void BatchArguments::declare(CLI::App& app, const std::string& output_help) {
  app.add_option("audio", audio, "Audio or video files, folders of them, or - for standard input")->required();
  app.add_option("-o,--output", output, output_help);
  app.add_flag("--force", force, "Replace results that are there already");
}

void declare_machine(CLI::App& app, std::string& device, int& threads) {
  app.add_option("--device", device, "auto, cpu, cuda or cuda:N")->capture_default_str();
  app.add_option("--threads", threads, "The most threads to keep busy (default: one for each processor)");
}

void declare_channel(CLI::App& app, int& channel) {
  app.add_option("--channel", channel, "Use only this channel: 0 is left, 1 is right (default: mix all)");
}

Batch::Batch(const std::string& label, const Inputs& inputs, std::span<const Destination> destinations, bool force,
             std::span<const fs::path> also_read, const std::function<bool(const Input&)>& is_done)
    : progress_(label) {
  check_nothing_is_lost(inputs.files, destinations, also_read);
  std::ranges::for_each(destinations, check_writable);
  for (const std::string& error : inputs.errors) report_failure(error);
  for (const Input& input : inputs.files) {
    if (is_done && is_done(input)) continue;
    const auto taken = std::ranges::find_if(destinations, [&](const Destination& destination) {
      return !force && !destination.is_single() && is_there(destination.path_for(input));
    });
    if (taken == destinations.end()) {
      inputs_.push_back(input);
    } else {
      report_failure(fmt::format("{}: exists already; --force replaces it", taken->path_for(input).string()));
    }
  }
}

Workforce Batch::workforce(const std::string& device, int threads) const {
  constexpr int kMostWorkers = 8, kInputsPerWorker = 4;
  check_threads(threads);
  if (threads == 0) threads = available_threads();
  double audio_s = 0;
  for (const Input& input : inputs_) audio_s += guess_length_s(input.path);
  const auto workers = static_cast<int>(
      std::clamp<std::ptrdiff_t>(std::ssize(inputs_) / kInputsPerWorker, 1, std::min(threads, kMostWorkers)));
  return {separation_device(device, audio_s, threads), workers, threads / workers};
}

void Batch::for_each(int workers, const ThreadPool::Body& work) {
  check_threads(workers);
  const std::size_t count = inputs_.size();
  std::mutex reporting;
  std::size_t done = 0;
  ThreadPool(count > 1 ? workers : 1).parallel_for(count, [&](std::size_t index, int worker) {
    const auto failure = failure_of([&] { work(index, worker); });
    const std::scoped_lock lock(reporting);
    if (failure) report_failure(*failure);
    advance(static_cast<double>(++done) / static_cast<double>(count));
  });
  end_progress();
}

void Batch::report_failure(const std::string& message) {
  warn(message);
  failed_ = true;
}

}  // namespace neume::cli
