#include "cli/labelled.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "cli/batch.h"
#include "cli/choice.h"
#include "cli/note_options.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

/// The ids that a recording's notes may have, the likeliest first.
std::vector<std::string> ids_for(const Input& input) {
  const fs::path folder = fs::absolute(input.path).lexically_normal().parent_path().filename();
  return {input.id, input.name.generic_string(), (folder / input.name.filename()).generic_string(),
          input.name.parent_path().generic_string(), folder.string()};
}

}  // namespace

CLI::Option* LabelArguments::declare(CLI::App& app, const std::string& output_help) {
  app.add_option("AUDIO", audio, "A recording, or a folder of them")->required();
  app.add_option("NOTES", notes.path, "Their labels: a note file of one song or many, or a folder")->required();
  CLI::Option* option = app.add_option("-o,--output", output, output_help);
  app.add_flag("--force", force, "Replace results that are there already");
  app.add_option("--song", song, "For one recording, its song in a file of many (default: by its name)")
      ->type_name("ID");
  add_note_read_options(app, "--notes-", notes.options);
  add_choice(app, "--notes-format", kNoteFormats, notes.format, "In a folder, read only files of this format");
  declare_channel(app, channel);
  return option;
}

Labelled pair_with_notes(const Inputs& inputs, const SongSource& notes, const std::optional<std::string>& song) {
  if (song && inputs.many) fail<UsageError>("--song is for one recording, not a folder");
  if (inputs.files.empty()) fail("{}", inputs.errors.front());
  if (std::error_code why; !inputs.many && !inputs.files.front().is_standard()) {
    const fs::path& path = inputs.files.front().path;
    if (!fs::exists(fs::status(path, why))) fail("{}: cannot read: {}", path.string(), why.message());
  }
  std::set<std::string> wanted;
  for (const Input& input : inputs.files) wanted.insert(input.id);
  const SongSet set = read_song_set(notes, wanted);
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < set.songs.size(); ++i) places.emplace(set.songs[i].id, i);
  const bool lone = inputs.files.size() == 1 && set.songs.size() == 1 && set.files.front() == notes.path;

  Labelled labelled{.inputs = {.errors = inputs.errors, .many = inputs.many}};
  std::vector<std::string> unpaired;
  for (const Input& input : inputs.files) {
    const auto ids = song ? std::vector{*song} : lone ? std::vector{set.songs.front().id} : ids_for(input);
    const auto id = std::ranges::find_if(ids, [&](const std::string& one) { return places.contains(one); });
    if (id == ids.end()) {
      unpaired.push_back(fmt::format("{}: {} holds no song {}{}", input.path.string(), notes.path.string(),
                                     in_quotes(ids.front()), inputs.many || song ? "" : "; choose one with --song"));
      continue;
    }
    labelled.inputs.files.push_back(input);
    labelled.songs.emplace(input.id, set.songs[places.at(*id)]);
    labelled.note_files.push_back(set.files[places.at(*id)]);
  }
  // A file that could not be read matters only if some recording is left without notes.
  if (!unpaired.empty()) unpaired.insert_range(unpaired.begin(), set.errors);
  if (labelled.songs.empty()) fail("{}", unpaired.front());
  labelled.inputs.errors.append_range(unpaired);
  return labelled;
}

Labelled pair_with_notes(const LabelArguments& arguments) {
  return pair_with_notes(find_inputs({&arguments.audio, 1}), arguments.notes, arguments.song);
}

}  // namespace neume::cli
