#pragma once

#include <span>
#include <string>
#include <string_view>

#include "neume/note.h"

namespace neume {

/// Whether the next syllable is of the same word.
inline bool is_hyphenated(std::string_view lyric) { return lyric.size() > 1 && lyric.ends_with('-'); }
inline std::string_view without_hyphen(std::string_view lyric) {
  return lyric.substr(0, lyric.size() - (is_hyphenated(lyric) ? 1 : 0));
}

/// A note's lyric in a table, where "~" stands for a slur.
inline std::string lyric_text(const Note& note) { return note.slur && note.lyric.empty() ? "~" : note.lyric; }
inline void set_lyric_text(Note& note, std::string_view text) {
  note.slur = text == "~";
  note.lyric = note.slur ? "" : text;
}

/// For formats with no mark for it: a note with no lyric is a slur if it follows a syllable without a break. `notes`
/// are one voice, in order.
inline void mark_slurs(std::span<Note> notes) {
  constexpr double kBreakS = 0.01;
  for (std::size_t i = 1; i < notes.size(); ++i) {
    const Note& before = notes[i - 1];
    notes[i].slur = notes[i].lyric.empty() && (before.slur || !before.lyric.empty()) &&
                    notes[i].onset_s > before.onset_s && notes[i].onset_s < before.offset_s + kBreakS;
  }
}

}  // namespace neume
