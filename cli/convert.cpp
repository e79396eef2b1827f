#include <filesystem>
#include <memory>

#include "base/files.h"
#include "base/read_files.h"
#include "cli/choice.h"
#include "cli/command.h"
#include "cli/note_options.h"
#include "cli/write_options.h"

namespace neume::cli {
namespace {

struct ConvertArguments {
  std::filesystem::path input, output;
  NoteReadOptions options;
  std::optional<NoteFormat> format;
  std::optional<std::string> song;
  WriteOptions writing;
};

int convert(const ConvertArguments& arguments) {
  const auto& [input, output, options, chosen_format, song, writing] = arguments;
  check_write_options(writing, output_format(output, chosen_format));
  if (output != "-") ReadFiles{input}.refuse(output);

  std::vector<Song> songs = read_songs(input, options);
  if (song) {
    std::erase_if(songs, [&](const Song& other) { return other.id != *arguments.song; });
    if (songs.empty()) fail("{}: holds no song '{}'", input.string(), *song);
  }
  const NoteFormat format =
      output_format(output, chosen_format, songs.empty() ? std::nullopt : original_format(songs[0]));
  if (songs.size() != 1 && !holds_many_songs(format)) {
    fail<UsageError>("{}: holds {} songs, and a {} file holds one; choose it with --song ID", input.string(),
                     songs.size(), name_of(kNoteFormats, format));
  }
  const std::string bytes = format_songs(songs, format, writing);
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
  add_write_options(app, arguments->writing);
  app.footer(
      "Examples:\n"
      "  neume convert take.mid -o take.musicxml --tempo auto\n"
      "  neume convert arrangement.mid --track MELODY --transpose -12 -o melody.tsv\n"
      "  neume convert take.csv --format audacity -o labels.txt");
  return [arguments] { return convert(*arguments); };
}

}  // namespace neume::cli
