#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace neume::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kInputFailed = 1;
inline constexpr int kWrongCall = 2;

/// Does a command's work once its options are parsed, and returns the exit code. `main` reports what it throws: a
/// `UsageError` is a wrong call, and anything else a failed input.
using Action = std::function<int()>;

struct Command {
  const char* name;
  const char* summary;
  Action (*declare)(CLI::App&);
};

/// Declares each command under `app`, and returns the action that runs the one which was chosen.
Action declare_commands(CLI::App& app, std::span<const Command> commands);

/// Each of these declares a command's options, and has a file of its own and a line in the table in main.cpp.
Action transcribe_command(CLI::App& app);
Action live_command(CLI::App& app);
Action separate_command(CLI::App& app);
Action features_command(CLI::App& app);
Action convert_command(CLI::App& app);
Action evaluate_command(CLI::App& app);
Action labels_command(CLI::App& app);
Action labels_adjust_command(CLI::App& app);
Action labels_audit_command(CLI::App& app);
Action labels_review_command(CLI::App& app);
Action prepare_command(CLI::App& app);
Action train_command(CLI::App& app);
Action tune_command(CLI::App& app);
Action benchmark_command(CLI::App& app);
Action export_command(CLI::App& app);
Action info_command(CLI::App& app);
Action demo_command(CLI::App& app);

/// "neume: " and the message, on one line whatever the file names in it hold.
std::string error_line(std::string_view message);

/// Writes results to standard output. Throws an `Error` if they cannot be written.
void print(std::string_view bytes);

}  // namespace neume::cli
