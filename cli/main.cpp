#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <map>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "cli/command.h"

namespace neume::cli {
namespace {

constexpr std::array kCommands{
    Command{"transcribe", "Turn recordings of singing into notes", transcribe_command},
    Command{"live", "Report notes as they are sung, from samples on standard input", live_command},
    Command{"separate", "Split recordings into voice and backing", separate_command},
    Command{"features", "Write the constant-Q transform of recordings", features_command},
    Command{"convert", "Write a note file in another format", convert_command},
    Command{"evaluate", "Score notes against a reference", evaluate_command},
    Command{"labels", "Adjust, audit and review a data set's labels", labels_command},
    Command{"demo", "Synthesise a short sung tune to try Neume on", demo_command},
    Command{"prepare", "Compute the features of a config's training songs", prepare_command},
    Command{"train", "Train a model from a config", train_command},
    Command{"tune", "Search for a checkpoint's best onset threshold", tune_command},
    Command{"benchmark", "Score a model on a split of a config's data sets", benchmark_command},
    Command{"export", "Write a model as ONNX or safetensors", export_command},
    Command{"info", "Show the version, the devices and the models", info_command},
};

void leave_no_partial_files() {
  const auto stop = [](int number) {
    remove_unfinished_files();
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(number, stop) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file past `ulimit -f` then fails to be written, as on a full disk.
}

/// The arguments in reverse, as CLI11 takes them. It would read the path `[Live]` as a list, but not `./[Live]`.
std::vector<std::string> arguments_of(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string text = argv[i];
    std::error_code absent;
    arguments.push_back(
        text.starts_with('[') && text.ends_with(']') && std::filesystem::exists(text, absent) ? "./" + text : text);
  }
  return arguments;
}

int run(int argc, char** argv) {
  CLI::App app("Neume turns singing into notes.", "neume");
  app.set_version_flag("--version", "neume " + version());
  app.require_subcommand(0, 1);
  const Action action = declare_commands(app, kCommands);
  try {
    app.parse(arguments_of(argc, argv));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    std::string chosen;
    for (auto next = app.get_subcommands(); !next.empty(); next = next[0]->get_subcommands()) {
      chosen += next[0]->get_name() + " ";
    }
    std::string_view message = error.what();
    if (message.starts_with("neume: ")) message.remove_prefix(message.find(' ') + 1);
    fail<UsageError>("{}; see neume {}--help", message, chosen);
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kWrongCall;
  }
  return action();
}

int report(const std::exception& error, int code) {
  std::fprintf(stderr, "%s\n", error_line(error.what()).c_str());
  return code;
}

}  // namespace

Action declare_commands(CLI::App& app, std::span<const Command> commands) {
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : commands) {
    CLI::App* options = app.add_subcommand(command.name, command.summary);
    actions[options] = command.declare(*options);
  }
  return [&app, actions] { return actions.at(app.get_subcommands()[0])(); };
}

std::string error_line(std::string_view message) {
  std::string line = "neume: " + std::string(message);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

void print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    fail_to_write("standard output");
  }
}

}  // namespace neume::cli

int main(int argc, char** argv) {
  using namespace neume::cli;
  leave_no_partial_files();
  try {
    return run(argc, argv);
  } catch (const neume::UsageError& error) {
    return report(error, kWrongCall);
  } catch (const std::exception& error) {
    return report(error, kInputFailed);
  }
}
