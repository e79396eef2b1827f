#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "notes/note_files.h"

namespace neume::cli {

/// Declares `<prefix>columns` and `<prefix>track`, which fill `options`.
inline void add_note_read_options(CLI::App& app, const std::string& prefix, NoteReadOptions& options) {
  options.option_prefix = prefix;
  app.add_option(prefix + "columns", options.columns, "What the columns hold, such as onset,duration,hz")
      ->type_name("LIST");
  app.add_option(prefix + "track", options.track, "The MIDI track to read (default: all)")->type_name("NAME|N");
}

/// Declares an option that names a note format.
inline void add_note_format_option(CLI::App& app, const std::string& name, std::optional<NoteFormat>& format,
                                   const std::string& help) {
  const auto set = [&format, name](const std::string& word) {
    try {
      format = value_named(kNoteFormats, word, name);
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  };
  app.add_option_function<std::string>(name, set, help)
      ->type_name(fmt::to_string(fmt::join(std::views::keys(kNoteFormats), "|")));
}

}  // namespace neume::cli
