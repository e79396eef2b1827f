#include <filesystem>
#include <memory>

#include "base/files.h"
#include "cli/choice.h"
#include "cli/command.h"
#include "cli/note_options.h"

namespace neume::cli {
namespace {

struct ConvertArguments {
  std::filesystem::path input, output;
  NoteReadOptions options;
  std::optional<NoteFormat> format;
  std::optional<std::string> song;
};

int convert(const ConvertArguments& arguments) {
  const auto& [input, output, options, chosen_format, song] = arguments;
  const auto format = chosen_format ? chosen_format : note_format_of(output);
  if (!format) {
    fail<UsageError>("{}: the name gives no format; add --format with one of {}", output.string(),
                     fmt::join(std::views::keys(kNoteFormats), ", "));
  }
  if (std::error_code missing; output != "-" && std::filesystem::equivalent(input, output, missing)) {
    fail<UsageError>("{}: is the input; choose another output", output.string());
  }

  std::vector<Song> songs = read_songs(input, options);
  if (song) {
    std::erase_if(songs, [&](const Song& other) { return other.id != *arguments.song; });
    if (songs.empty()) fail("{}: holds no song '{}'", input.string(), *song);
  }
  if (songs.size() != 1 && !holds_many_songs(*format)) {
    fail<UsageError>("{}: holds {} songs, and a {} file holds one; choose it with --song ID", input.string(),
                     songs.size(), name_of(kNoteFormats, *format));
  }
  const std::string bytes = format_songs(songs, *format);
  if (output == "-") {
    print(bytes);
  } else {
    write_file(output, bytes);
  }
  return kSuccess;
}

}  // namespace

Action convert_command(CLI::App& app) {
  const auto arguments = std::make_shared<ConvertArguments>();
  app.add_option("NOTES", arguments->input, "A note file")->required();
  app.add_option("-o,--output", arguments->output, "The file to write, or - for standard output")->required();
  add_choice(app, "--format", kNoteFormats, arguments->format, "The format to write (default: by the extension of -o)");
  app.add_option("--song", arguments->song, "Take one song from a file of many")->type_name("ID");
  add_note_read_options(app, "--", arguments->options);
  return [arguments] { return convert(*arguments); };
}

}  // namespace neume::cli
