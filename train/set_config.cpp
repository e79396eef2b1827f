#include "train/set_config.h"

#include <algorithm>
#include <array>

#include "infer/frame_finder.h"
#include "train/path_pattern.h"

namespace neume {
namespace {

constexpr Names<LabelFormat, 4> kLabelFormats{{{"auto", LabelFormat::kNoteFile},
                                               {"ismir2014", LabelFormat::kIsmir2014},
                                               {"tonas", LabelFormat::kTonas},
                                               {"dali", LabelFormat::kDali}}};
constexpr std::array<std::string_view, 8> kPublishedNames{"mir-st500", "ismir2014", "tonas", "vocadito",
                                                          "ssvd",      "rwc",       "dali",  "mir1k"};

bool has_labels(const DataSet& set) { return !set.notes.empty() || !set.frame_pitch.empty() || !set.unvoiced.empty(); }

void read_separate(Section& section, SeparateOptions& separate) {
  section.read("model", separate.model);
  section.read("command", separate.command);
  section.read("voice", separate.voice);
  if (section.keys().empty()) return;
  if (separate.model.empty() == separate.command.empty()) {
    fail("give either {} or {}", section.name("model"), section.name("command"));
  }
  const auto takes_input = [](const std::string& argument) { return argument.contains("{input}"); };
  if (separate.model.empty() && (separate.command.size() < 2 || std::ranges::none_of(separate.command, takes_input))) {
    fail("{} must be a list of a program and its arguments, with {{input}} among them", section.name("command"));
  }
  if (!separate.voice.starts_with("{folder}/")) fail("{} must start with {{folder}}/", section.name("voice"));
}

void read_teacher(Section& section, TeacherOptions& teacher) {
  section.read("files", teacher.files);
  section.read("alone", teacher.alone);
  section.read("backed", teacher.backed);
  if (!section.keys().empty() && !has_song_field(teacher.files)) {
    fail("{} must be a path with {{id}} in it", section.name("files"));
  }
}

/// The keys of a set that only a separator has.
void read_stem_keys(Section& section, DataSet& set) {
  section.read("backing", set.backing);
  section.read("backing_channel", set.backing_channel, -1);
  if (!set.backing.empty() && (!set.singing || !has_song_field(set.backing))) {
    fail("{} must be a path with {{id}} in it, in a set that has singing", section.name("backing"));
  }
  if (set.backing_weight > 0 && !set.has_backing()) {
    fail("sets.{} has a backing_weight, but neither 'backing' nor 'singing: false'", set.name);
  }
}

/// The keys of a set that only a classifier of unvoiced frames has.
void read_unvoiced_keys(Section& section, DataSet& set) {
  section.read("unvoiced", set.unvoiced);
  if (!set.unvoiced.contains("{id}")) {
    fail("{} must be a path with {{id}} in it", section.name("unvoiced"));
  }
}

void read_song_choice(Section& section, DataSet& set) {
  section.read("published", set.published);
  if (!set.published.empty() && std::ranges::count(kPublishedNames, set.published) == 0) {
    fail("{} is '{}'; use one of {}", section.name("published"), set.published, fmt::join(kPublishedNames, ", "));
  }
  section.section("splits", [&](Section& splits) {
    for (const auto& [name, split] : kSplits) splits.read(std::string(name), set.splits[split]);
  });
  section.read("exclude", set.exclude);
}

void read_label_keys(Section& section, DataSet& set) {
  section.read("notes", set.notes);
  section.read("notes_format", set.notes_format, kLabelFormats);
  section.read("columns", set.columns);
  section.read("track", set.tracks);
  section.read("frame_pitch", set.frame_pitch);
  section.read("pitch", set.pitch, kPitches);
  section.read("model_labelled", set.model_labelled);
  section.read("shift_s", set.shift_s, -10, 10);
}

/// Puts the set's paths inside `folder`. With no paths given, it holds recordings with note files beside them.
void place_in_folder(const std::filesystem::path& folder, DataSet& set, bool needs_labels) {
  const std::string any_file = std::string(kPathField) + ".*";
  if (set.audio.empty()) {
    set.audio = any_file;
    if (needs_labels && !has_labels(set)) set.notes = any_file;
  }
  for (std::string* path :
       {&set.audio, &set.notes, &set.frame_pitch, &set.backing, &set.unvoiced, &set.teacher.files}) {
    if (!path->empty()) *path = (folder / *path).generic_string();
  }
}

}  // namespace

void read_set(Section& section, DataSet& set, const Config& config) {
  const bool for_separator = config.trains_separator();
  if (config.trains_unvoiced()) read_unvoiced_keys(section, set);
  std::string folder;
  section.read("folder", folder);
  section.read("audio", set.audio);
  section.read("channel", set.channel, -1);
  section.read("singing", set.singing);
  read_label_keys(section, set);
  read_song_choice(section, set);
  section.read("weight", set.weight, 0, kHuge);
  section.read("backing_chance", set.backing_chance, 0, 1);
  section.read("backing_weight", set.backing_weight, 0, kHuge);
  if (for_separator) {
    read_stem_keys(section, set);
  } else {
    section.section("separate", [&](Section& separate) { read_separate(separate, set.separate); });
  }
  if (!for_separator && !config.trains_unvoiced()) {
    section.section("teacher", [&](Section& teacher) { read_teacher(teacher, set.teacher); });
  }
  section.refuse_unread();
  if (!folder.empty()) place_in_folder(folder, set, set.singing && !for_separator);

  if (set.name.find_first_of("/\\.") != std::string::npos) fail("the set name '{}' may hold no / \\ or .", set.name);
  if (!has_song_field(set.audio)) fail("{} must be a path with {{id}} in it", section.name("audio"));
  if (!set.frame_pitch.empty() && !has_song_field(set.frame_pitch)) {
    fail("{} must be a path with {{id}} in it", section.name("frame_pitch"));
  }
  if (!for_separator && set.singing != has_labels(set)) {
    fail("sets.{} needs either labels (notes or frame_pitch) or 'singing: false'", set.name);
  }
}

}  // namespace neume
