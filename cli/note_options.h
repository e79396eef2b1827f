#pragma once

#include <string>

#include "cli/command.h"
#include "notes/note_files.h"

namespace neume::cli {

/// Declares `<prefix>columns` and `<prefix>track`, which fill `options`.
inline void add_note_read_options(CLI::App& app, const std::string& prefix, NoteReadOptions& options) {
  options.option_prefix = prefix;
  app.add_option(prefix + "columns", options.columns, "What the columns hold, such as onset,duration,hz")
      ->type_name("LIST");
  app.add_option(prefix + "track", options.track, "The MIDI track, MusicXML part or UltraStar voice (default: all)")
      ->type_name("NAME|N");
}

}  // namespace neume::cli
