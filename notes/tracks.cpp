#include "notes/tracks.h"

#include "base/error.h"
#include "notes/text.h"

namespace neume {

std::vector<Note> notes_of_tracks(std::span<const NamedTrack> tracks, const NoteReadOptions& options) {
  const std::string wanted = lower_case(options.track);
  std::vector<Note> notes;
  std::vector<std::string> choices;
  bool found = wanted.empty();
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    if (std::to_string(i + 1) == wanted) return tracks[i].notes;
    if (!tracks[i].notes.empty()) choices.push_back(fmt::format("{} {}", i + 1, in_quotes(tracks[i].name)));
    if (!wanted.empty() && lower_case(tracks[i].name) != wanted) continue;
    notes.insert(notes.end(), tracks[i].notes.begin(), tracks[i].notes.end());
    found = true;
  }
  if (!found) {
    fail("{}track is {}; the tracks with notes are: {}", options.option_prefix, in_quotes(options.track),
         fmt::join(choices, ", "));
  }
  return notes;
}

}  // namespace neume
