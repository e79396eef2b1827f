#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "base/thread_pool.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/inputs.h"

namespace neume::cli {

/// The options of every command that turns recordings into files.
struct BatchArguments {
  std::vector<std::string> audio;
  std::string output;
  bool force = false;

  void declare(CLI::App& app, const std::string& output_help);
};

/// Declares --device and --threads.
void declare_machine(CLI::App& app, std::string& device, int& threads);
void declare_channel(CLI::App& app, int& channel);

struct Workforce {
  std::string device;
  int workers = 1, threads_each = 1;
};

/// The part that such commands share: what may be written, progress, and the failures that make the exit code.
class Batch {
 public:
  /// Throws before any work if a result would replace an input, one of `also_read` or another result, or if its place
  /// cannot be written. Without `force`, an input fails if its result would replace a file that the user did not name.
  /// Inputs that are done already are left out.
  Batch(const std::string& label, const Inputs& inputs, std::span<const Destination> destinations, bool force,
        std::span<const std::filesystem::path> also_read = {}, const std::function<bool(const Input&)>& is_done = {});

  /// Those that are left to run.
  const std::vector<Input>& inputs() const { return inputs_; }

  /// Calls `work` with the index of each input, on up to `workers` at once, and reports the `Error`s that it throws.
  void for_each(int workers, const ThreadPool::Body& work);

  /// How to separate the inputs. Short recordings cannot keep several threads busy, so many go side by side.
  Workforce workforce(const std::string& device, int threads) const;

  void advance(double fraction) { progress_.update(fraction); }
  /// Takes the bar off the terminal, before results are printed there.
  void end_progress() { progress_.erase(); }
  void warn(const std::string& message) { progress_.print(error_line(message)); }
  void report_failure(const std::string& message);
  int exit_code() const { return failed_ ? kInputFailed : kSuccess; }

 private:
  std::vector<Input> inputs_;
  Progress progress_;
  bool failed_ = false;
};

}  // namespace neume::cli
