#pragma once

#include <string>
#include <vector>

#include "cli/batch.h"
#include "cli/labelled.h"
#include "labels/audit.h"

namespace neume::cli {

/// The options that `labels audit` and `labels review` share.
struct AuditArguments {
  LabelArguments labels;
  std::vector<std::string> estimates;
  AuditOptions audit;

  /// Returns the option -o.
  CLI::Option* declare(CLI::App& app, const std::string& output_help);
};

/// Recordings with their labels and estimates. Those that lack any are among the errors, and `note_files` holds every
/// file that is read beside the recordings.
struct AuditInputs : Labelled {
  explicit AuditInputs(const AuditArguments& arguments);

  std::map<std::string, std::vector<std::vector<Note>>> estimates;  ///< By the input's id.
};

}  // namespace neume::cli
