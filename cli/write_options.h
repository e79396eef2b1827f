#pragma once

#include "cli/command.h"
#include "neume/write_options.h"

namespace neume::cli {

/// Declares the options for clean-up, scores and MIDI that `transcribe` and `convert` share.
void add_write_options(CLI::App& app, WriteOptions& options);

}  // namespace neume::cli
