#include <array>

#include "cli/command.h"

namespace neume::cli {
namespace {

constexpr std::array kLabelCommands{
    Command{"adjust", "Move onsets to the edges of nearby unvoiced segments", labels_adjust_command},
    Command{"audit", "Find the labels that disagree with their recordings", labels_audit_command},
    Command{"review", "Write a page, or audio, for checking labels by eye and ear", labels_review_command},
};

}  // namespace

Action labels_command(CLI::App& app) {
  app.require_subcommand(1);
  app.footer("No command here changes its input.");
  return declare_commands(app, kLabelCommands);
}

}  // namespace neume::cli
