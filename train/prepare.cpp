#include "train/prepare.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/grid.h"
#include "infer/frame_finder.h"
#include "notes/formats.h"
#include "train/published_sets.h"
#include "train/separated_sets.h"
#include "train/store.h"
#include "train/store_folder.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr Names<StoreState, 6> kStoreStates{{{"up to date", StoreState::kCurrent},
                                             {"new", StoreState::kNew},
                                             {"with changed audio", StoreState::kOtherAudio},
                                             {"with changed labels", StoreState::kOtherLabels},
                                             {"of another front end or format", StoreState::kOtherFrontEnd},
                                             {"damaged", StoreState::kDamaged}}};

struct SplitSize {
  std::size_t songs = 0, skipped = 0, published = 0, frames = 0, notes = 0;

  void add(const StoredSplit& stored, std::size_t published_count) {
    songs += stored.songs.size();
    skipped += stored.skipped;
    published += published_count;
    for (const StoredSong& song : stored.songs) {
      frames += song.header.frames;
      notes += song.recording.notes.size();
    }
  }
};

class SizeTable {
 public:
  void add(const DataSet& set, std::string_view split, const SplitSize& size) {
    const double minutes = static_cast<double>(size.frames) * kFrameS / 60;
    const bool has_notes = !set.notes.empty();
    rows_.push_back({set.name, std::string(split), std::to_string(size.songs), std::to_string(size.skipped),
                     size.published > 0 ? std::to_string(size.published) : "-",
                     minutes < 120 ? fmt::format("{:.1f} minutes", minutes) : fmt::format("{:.1f} hours", minutes / 60),
                     has_notes ? std::to_string(size.notes) : "-",
                     has_notes ? std::string(name_of(kPitches, set.pitch)) : "-"});
  }

  bool empty() const { return rows_.size() == 1; }

  std::string text() const {
    std::array<std::size_t, kColumns> widths{};
    for (const Cells& row : rows_) {
      for (std::size_t i = 0; i < kColumns; ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const Cells& row : rows_) {
      text += fmt::format("{:<{}}  {:<{}}", row[0], widths[0], row[1], widths[1]);
      for (std::size_t i = 2; i < kColumns; ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
      text += '\n';
    }
    return text;
  }

 private:
  static constexpr std::size_t kColumns = 8;
  using Cells = std::array<std::string, kColumns>;
  std::vector<Cells> rows_{{"Set", "Split", "Songs", "Skipped", "Published", "Audio", "Notes", "Pitch"}};
};

/// A member of the index: "train": {"id": "file", ...}.
std::string index_of_split(std::string_view split, const StoredSplit& stored, const fs::path& folder) {
  std::vector<std::string> entries;
  for (const StoredSong& song : stored.songs) {
    const std::string file = song.file.lexically_relative(folder).generic_string();
    entries.push_back(fmt::format("\n    {}: {}", json_string(song.recording.id), json_string(file)));
  }
  return fmt::format("\n  \"{}\": {{{}\n  }}", split, fmt::join(entries, ","));
}

void write_index(const fs::path& folder, const std::vector<std::string>& splits) {
  const FolderTurn turn(folder);
  const fs::path path = folder / "index.json";
  const std::string index = fmt::format("{{{}\n}}\n", fmt::join(splits, ","));
  if (!fs::exists(path) || read_file(path) != index) write_file(path, index);
}

}  // namespace

Prepared prepare_sets(const Config& config) {
  if (config.trains_separator() || config.trains_unvoiced()) {
    return {fmt::format("Nothing to prepare: {} trains on the audio itself\n", config.model.architecture)};
  }
  SizeTable table;
  std::map<StoreState, int> states;
  std::string remarks;
  std::size_t broken = 0;
  for (const DataSet& set : config.sets) {
    const fs::path folder = store_folder(config, set);
    std::vector<std::string> index;
    SplitSize whole;
    std::size_t on_disk = 0;
    int rows = 0;
    for (const auto& [name, split] : kSplits) {
      const StoredSplit stored = store_split(config, set, split, StoreScope::kFeaturesAndLabels);
      index.push_back(index_of_split(name, stored, folder));
      broken += stored.broken;
      on_disk += stored.songs.size() + stored.broken;
      for (const StoredSong& song : stored.songs) ++states[song.was];
      SplitSize size;
      for (SplitSize* sum : {&size, &whole}) sum->add(stored, published_songs(set, split));
      if (on_disk == 0 || size.songs + size.skipped + size.published == 0) continue;
      table.add(set, name, size);
      ++rows;
    }
    if (on_disk == 0) {
      remarks += fmt::format("{}: not found at {}\n", set.name, set.audio);
      continue;
    }
    write_index(folder, index);
    if (rows > 1) table.add(set, "all", whole);
    if (set.separate.wanted()) {
      remarks += fmt::format("{}: {} songs separated by {}\n", set.name, whole.songs, describe(set.separate));
    }
  }
  if (table.empty()) fail("no set has audio on disk; the first is looked for at {}", config.sets.front().audio);

  std::vector<std::string> counts;
  counts.reserve(states.size() + 1);
  for (const auto& [state, count] : states) counts.push_back(fmt::format("{} {}", count, name_of(kStoreStates, state)));
  if (broken > 0) counts.push_back(fmt::format("{} skipped for a fault", broken));
  return {fmt::format("{}\n{}Songs in {}: {}\n", table.text(), remarks, config.store.string(), fmt::join(counts, ", ")),
          broken > 0};
}

}  // namespace neume
