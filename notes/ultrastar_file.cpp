#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "notes/arrange.h"
#include "notes/formats.h"
#include "notes/lyrics.h"
#include "notes/original.h"
#include "notes/text.h"
#include "notes/tracks.h"
#include "notes/ultrastar_chart.h"

namespace neume {
namespace {

/// A new chart's beats are about 25 ms.
constexpr double kChartBpm = 600;
/// A phrase ends at a rest this long, or at the first word's end after this time.
constexpr double kPhraseRestS = 0.5, kLongPhraseS = 5;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// "~" stands for a slur.
std::string_view syllable_of(const ChartNote& note) {
  const std::string_view text = trimmed(note.text);
  return text.substr(text.starts_with('~') ? 1 : 0);
}

bool word_goes_on(std::span<const ChartNote> notes) {
  for (std::size_t i = 0; i + 1 < notes.size(); ++i) {
    const std::string_view text = notes[i].text, next = notes[i + 1].text;
    if (notes[i].ends_phrase || text.empty() || next.empty() || is_blank(text.back()) || is_blank(next[0])) break;
    if (!syllable_of(notes[i + 1]).empty()) return spaces_words(syllable_of(notes[0])) && spaces_words(next);
  }
  return false;
}

std::string chart_line(char kind, std::int64_t beat, std::int64_t beats, const Note& note, std::string_view text) {
  return fmt::format("{} {} {} {} {}", kind, beat, beats, std::lround(note.pitch_midi) - kChartMiddleC, text);
}

/// The lines that take the place of `old`. With no note, it becomes freestyle, which shows its text and has no pitch.
std::string replace_line(const Chart& chart, const ChartNote& old, std::span<const Note* const> notes,
                         std::string_view ending) {
  const auto beat_at = [&](double time_s) { return std::llround((time_s - chart.gap_s) / chart.beat_s) - old.origin; };
  std::vector<const Note*> kept;
  for (const Note* note : notes) {
    if (beat_at(note->offset_s) > beat_at(note->onset_s)) kept.push_back(note);
  }
  std::string lines(old.line);
  if (kept.empty()) return lines.replace(lines.find(old.kind), 1, "F");
  if (kept.size() == 1 && beat_at(kept[0]->onset_s) == old.beat && beat_at(kept[0]->offset_s) == old.beat + old.beats &&
      std::lround(kept[0]->pitch_midi) - kChartMiddleC == old.pitch) {
    return lines;
  }
  lines.clear();
  const std::size_t text_end =
      old.text.find_last_not_of(" \t") + 1;  // A space that ends the word moves to the last line.
  for (const Note* note : kept) {
    const std::int64_t beat = beat_at(note->onset_s);
    lines += chart_line(old.kind, beat, beat_at(note->offset_s) - beat, *note,
                        note == kept.front() ? old.text.substr(0, text_end) : "~");
    lines += note == kept.back() ? old.text.substr(text_end) : ending;
  }
  return lines;
}

/// The notes of each line that was read, or nothing if a note is of none.
std::optional<std::map<int, std::vector<const Note*>>> notes_by_line(const Song& song, const Original& original) {
  std::map<int, std::vector<const Note*>> lines;
  for (const Note& note : original.notes) lines.try_emplace(note.segment);
  for (const Note& note : song.notes) {
    if (!lines.contains(note.segment)) return std::nullopt;
    lines[note.segment].push_back(&note);
  }
  return lines;
}

std::string edit_chart(std::string_view text, const std::map<int, std::vector<const Note*>>& lines) {
  const Chart chart(text);
  std::string_view ending = text.substr(text.find_first_of("\r\n"), 2);
  if (ending != "\r\n") ending = ending.substr(0, 1);
  std::string edited;
  std::size_t done = 0;
  for (const auto& [index, notes] : lines) {
    const ChartNote& old = chart.notes.at(index);
    const std::size_t start = old.line.data() - text.data();
    edited.append(text, done, start - done).append(replace_line(chart, old, notes, ending));
    done = start + old.line.size();
  }
  return edited.append(text, done);
}

std::string new_chart(const Song& song) {
  // With a tempo, a quarter note is a multiple of 12 beats, so that sixteenths and triplets are whole.
  const double quarter_bpm = 3 * song.tempo_bpm.value_or(kChartBpm / 3);
  const double bpm = std::round(quarter_bpm * std::ceil(kChartBpm * 0.6 / quarter_bpm) * 1000) / 1000;
  const double gap_ms = song.notes.empty() ? 0 : std::round(song.notes.front().onset_s * 1000);
  const auto beat_at = [&](double time_s) {
    if (time_s > 1e6) fail("song {}: a note at {} s is too late for a chart", in_quotes(song.id), time_s);
    return std::llround((time_s - gap_ms / 1000) * bpm / 15);
  };
  const std::string title = on_one_line(as_utf8(song.id));
  std::string text = fmt::format("#VERSION:1.0.0\n#TITLE:{}\n#ARTIST:Unknown\n#MP3:{}\n#BPM:{}\n#GAP:{}\n", title,
                                 song.audio_name.empty() ? title + ".mp3" : on_one_line(song.audio_name),
                                 format_number(bpm, 3), format_number(gap_ms, 1));
  std::int64_t end = 0;
  double phrase_s = 0;
  bool in_word = false;
  for (const Note& note : song.notes) {
    const bool first = &note == song.notes.data(), starts_word = !note.slur && !in_word;
    const bool starts_phrase = first || (starts_word && (note.onset_s - (&note - 1)->offset_s >= kPhraseRestS ||
                                                         note.onset_s - phrase_s >= kLongPhraseS));
    const std::int64_t beat = beat_at(note.onset_s);
    if (starts_phrase && !first) text += fmt::format("- {}\n", std::min(end, beat));
    if (starts_phrase) phrase_s = note.onset_s;
    const std::string syllable = note.lyric.empty() ? "~" : on_one_line(without_hyphen(note.lyric));
    end = std::max<std::int64_t>(beat_at(note.offset_s), beat + 1);
    const bool spaced = starts_word && !starts_phrase && spaces_words(syllable);
    text += chart_line(':', beat, end - beat, note, spaced ? ' ' + syllable : syllable) + '\n';
    if (!note.slur) in_word = is_hyphenated(note.lyric);
  }
  return text + "E\n";
}

}  // namespace

Song parse_ultrastar(std::string_view text, const std::string& id, const NoteReadOptions& options, Reading reading) {
  const Chart chart(text);
  const bool has_words = std::ranges::any_of(chart.notes, [](const ChartNote& n) { return n.text != trimmed(n.text); });
  std::vector<NamedTrack> voices;
  for (std::size_t i = 0; i < chart.notes.size(); ++i) {
    const ChartNote& line = chart.notes[i];
    while (std::ssize(voices) <= line.voice) {
      const std::string_view name = chart.header(fmt::format("p{}", voices.size() + 1));
      voices.push_back({name.empty() ? fmt::format("P{}", voices.size() + 1) : std::string(name)});
    }
    if (!line.is_sung()) continue;
    Note note{.onset_s = chart.seconds(line.origin + line.beat),
              .offset_s = chart.seconds(line.origin + line.beat + line.beats),
              .pitch_midi = reading == Reading::kNotes ? static_cast<double>(line.pitch + kChartMiddleC) : 0,
              .lyric = std::string(syllable_of(line)),
              .segment = static_cast<int>(i)};
    if (note.onset_s < 0) fail("line {}: the note starts before the recording", line.line_number);
    if (note.pitch_midi < 0 || note.pitch_midi > 127)
      fail("line {}: the pitch, {}, is outside MIDI's range", line.line_number, line.pitch);
    std::vector<Note>& notes = voices[line.voice].notes;
    note.slur = trimmed(line.text) == "~" && !notes.empty() && (notes.back().slur || !notes.back().lyric.empty());
    if (has_words && !note.lyric.empty() && !note.lyric.ends_with('-') &&
        word_goes_on(std::span(chart.notes).subspan(i)))
      note.lyric += '-';
    notes.push_back(std::move(note));
  }
  Song song{id, notes_of_tracks(voices, options)};
  song.original = std::make_shared<Original>(Original{NoteFormat::kUltraStar, song.notes, std::string(text)});
  return song;
}

std::string format_ultrastar(const Song& song) {
  const Original* original = original_in(song, NoteFormat::kUltraStar);
  const auto lines = original != nullptr ? notes_by_line(song, *original) : std::nullopt;
  return lines ? edit_chart(original->chart, *lines) : new_chart(song);
}

}  // namespace neume
