#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "base/error.h"
#include "notes/arrange.h"
#include "notes/formats.h"
#include "notes/lyrics.h"
#include "notes/text.h"
#include "scores/key.h"
#include "scores/modulo.h"
#include "scores/notation.h"

namespace neume {
namespace {

constexpr std::int64_t kMostBars = 100'000;

template <typename Value>
pugi::xml_node add_text(pugi::xml_node parent, const char* name, const Value& value) {
  pugi::xml_node child = parent.append_child(name);
  child.text() = fmt::format("{}", value).c_str();
  return child;
}

pugi::xml_node add_typed(pugi::xml_node parent, const char* name, const char* type) {
  pugi::xml_node child = parent.append_child(name);
  child.append_attribute("type") = type;
  return child;
}

/// Without what XML cannot hold.
std::string printable(std::string_view text) {
  std::string line = on_one_line(as_utf8(text));
  for (const std::string_view reserved : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = line.find(reserved, at)) != std::string::npos;) line[at + 2] = '\xBD';
  }
  return line;
}

const char* value_name(int value) {
  constexpr std::array kNames{"64th", "32nd", "16th", "eighth", "quarter", "half", "whole"};
  return kNames.at(std::countr_zero(static_cast<unsigned>(value)));
}

int written_pitch(const PlacedNote& placed) { return static_cast<int>(std::lround(placed.note.pitch_midi)); }

/// Treble, treble an octave down, or bass, by the middle of the voice's range.
void add_clef(pugi::xml_node attributes, std::span<const PlacedNote> notes) {
  constexpr double kLowestTreble = 61.5, kLowestTenor = 54.5;
  double mean = notes.empty() ? kLowestTreble : 0;
  for (const PlacedNote& placed : notes) mean += placed.note.pitch_midi / static_cast<double>(notes.size());
  const pugi::xml_node clef = attributes.append_child("clef");
  add_text(clef, "sign", mean < kLowestTenor ? 'F' : 'G');
  add_text(clef, "line", mean < kLowestTenor ? 4 : 2);
  if (mean >= kLowestTenor && mean < kLowestTreble) add_text(clef, "clef-octave-change", -1);
}

void add_opening(pugi::xml_node measure, const Song& song, std::span<const PlacedNote> notes) {
  pugi::xml_node attributes = measure.append_child("attributes");
  add_text(attributes, "divisions", kQuarterTicks);
  const pugi::xml_node key = attributes.append_child("key"), time = attributes.append_child("time");
  add_text(key, "fifths", song.key->fifths);
  add_text(key, "mode", song.key->minor ? "minor" : "major");
  add_text(time, "beats", metre_of(song).beats);
  add_text(time, "beat-type", metre_of(song).unit);
  add_clef(attributes, notes);

  pugi::xml_node direction = measure.append_child("direction");
  direction.append_attribute("placement") = "above";
  const pugi::xml_node metronome = direction.append_child("direction-type").append_child("metronome");
  add_text(metronome, "beat-unit", "quarter");
  add_text(metronome, "per-minute", format_number(*song.tempo_bpm, 1));
  direction.append_child("sound").append_attribute("tempo") = format_number(*song.tempo_bpm, 4).c_str();
}

/// Writes glyphs in order, and remembers what one leaves for the next.
class GlyphWriter {
 public:
  GlyphWriter(std::span<const PlacedNote> notes, Key key) : notes_(notes), key_(key) {}

  void add_bar(pugi::xml_node measure, const Bar& bar) {
    alters_.clear();
    for (const Glyph& glyph : bar) {
      if (glyph.notes.empty()) add_note(measure, glyph, nullptr);
      std::set<int> pitches;
      for (const PlacedNote& placed : glyph.notes) {
        if (pitches.insert(written_pitch(placed)).second) add_note(measure, glyph, &placed);
      }
    }
  }

 private:
  const PlacedNote* after(const Glyph& glyph) const {
    const PlacedNote* next = std::to_address(glyph.notes.end());
    return next == std::to_address(notes_.end()) ? nullptr : next;
  }

  /// The schema fixes the order of a note's children.
  void add_note(pugi::xml_node measure, const Glyph& glyph, const PlacedNote* placed) {
    pugi::xml_node note = measure.append_child("note");
    const bool leads = placed == nullptr || placed == glyph.notes.data();
    if (!leads) note.append_child("chord");
    Spelling spelling;
    if (placed != nullptr) {
      spelling = spell(written_pitch(*placed), key_, after(glyph) != nullptr ? written_pitch(*after(glyph)) : -1);
      const pugi::xml_node pitch = note.append_child("pitch");
      add_text(pitch, "step", spelling.letter);
      if (spelling.alter != 0) add_text(pitch, "alter", spelling.alter);
      add_text(pitch, "octave", spelling.octave);
    } else if (pugi::xml_node rest = note.append_child("rest"); glyph.value == 0) {
      rest.append_attribute("measure") = "yes";
    }
    add_text(note, "duration", glyph.ticks);
    if (glyph.tied_from) add_typed(note, "tie", "stop");
    if (glyph.tied_on) add_typed(note, "tie", "start");
    add_text(note, "voice", 1);
    if (glyph.value > 0) add_text(note, "type", value_name(glyph.value));
    if (glyph.dotted) note.append_child("dot");
    if (placed != nullptr && !glyph.tied_from) add_accidental(note, spelling);
    if (glyph.triplet_value > 0) {
      const pugi::xml_node change = note.append_child("time-modification");
      add_text(change, "actual-notes", 3);
      add_text(change, "normal-notes", 2);
      if (glyph.value != glyph.triplet_value || glyph.dotted)
        add_text(change, "normal-type", value_name(glyph.triplet_value));
    }
    for (std::size_t level = 0; leads && level < glyph.beams.size(); ++level) {
      constexpr std::array kNames{"begin", "continue", "end", "forward hook", "backward hook"};
      add_text(note, "beam", kNames.at(static_cast<int>(glyph.beams[level]))).append_attribute("number") = level + 1;
    }
    add_notations(note, glyph, leads);
    if (leads && placed != nullptr && !glyph.tied_from) add_lyric(note, glyph);
  }

  void add_accidental(pugi::xml_node note, const Spelling& spelling) {
    constexpr std::array kNames{"flat-flat", "flat", "natural", "sharp", "double-sharp"};
    int& alter =
        alters_.try_emplace({spelling.letter, spelling.octave}, signature_alter(spelling.letter, key_)).first->second;
    if (alter != spelling.alter) add_text(note, "accidental", kNames.at(spelling.alter + 2));
    alter = spelling.alter;
  }

  bool slurs_on(const Glyph& glyph) const { return after(glyph) != nullptr && after(glyph)->note.slur; }

  void add_notations(pugi::xml_node note, const Glyph& glyph, bool leads) {
    const pugi::xml_node notations = note.append_child("notations");
    if (glyph.tied_from) add_typed(notations, "tied", "stop");
    if (glyph.tied_on) add_typed(notations, "tied", "start");
    if (leads && !glyph.notes.empty() && !glyph.tied_from && slurs_on(glyph) != in_slur_) {
      in_slur_ = !in_slur_;
      add_typed(notations, "slur", in_slur_ ? "start" : "stop");
    }
    if (leads && glyph.opens_triplet) add_typed(notations, "tuplet", "start");
    if (leads && glyph.closes_triplet) add_typed(notations, "tuplet", "stop");
    if (!notations.first_child()) note.remove_child(notations);
  }

  void add_lyric(pugi::xml_node note, const Glyph& glyph) {
    const auto sung = std::ranges::find_if(glyph.notes, [](const PlacedNote& n) { return !n.note.lyric.empty(); });
    if (sung == glyph.notes.end()) return;
    const bool goes_on = is_hyphenated(sung->note.lyric);
    pugi::xml_node lyric = note.append_child("lyric");
    lyric.append_attribute("number") = 1;
    add_text(lyric, "syllabic", in_word_ ? (goes_on ? "middle" : "end") : (goes_on ? "begin" : "single"));
    add_text(lyric, "text", printable(without_hyphen(sung->note.lyric)));
    if (!goes_on && slurs_on(glyph)) lyric.append_child("extend");
    in_word_ = goes_on;
  }

  std::span<const PlacedNote> notes_;
  Key key_;
  std::map<std::pair<char, int>, int> alters_;  ///< In this bar, by letter and octave.
  bool in_slur_ = false, in_word_ = false;
};

/// Returns the part that takes the bars.
pugi::xml_node add_heading(pugi::xml_document& document, const Song& song, double start_s) {
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  document.append_child(pugi::node_doctype)
      .set_value(R"(score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" )"
                 R"("http://www.musicxml.org/dtds/partwise.dtd")");
  pugi::xml_node score = document.append_child("score-partwise");
  score.append_attribute("version") = "4.0";
  add_text(score.append_child("work"), "work-title", printable(song.id));
  pugi::xml_node identification = score.append_child("identification");
  add_text(identification.append_child("encoding"), "software", "Neume");
  add_text(identification.append_child("miscellaneous"), "miscellaneous-field", format_number(start_s, 6))
      .append_attribute("name") = kScoreStartField;
  pugi::xml_node entry = score.append_child("part-list").append_child("score-part"), part = score.append_child("part");
  entry.append_attribute("id") = "P1";
  add_text(entry, "part-name", "Voice");
  part.append_attribute("id") = "P1";
  return part;
}

}  // namespace

std::string format_musicxml(const Song& song, const Grid& grid) {
  const Timeline timeline = timeline_of(song);
  const int bar_ticks = metre_of(song).bar_ticks();
  const auto seconds = [&](std::int64_t tick) { return timeline.seconds(static_cast<double>(tick) / kQuarterTicks); };
  const std::vector<PlacedNote> notes = quantize(song.notes, timeline, {.steps = grid.steps, .for_reading = true});
  // The first bar is the recording's first whole one, unless a note comes before that.
  std::int64_t start = floor_to(std::llround(timeline.quarters(-0.05) * kQuarterTicks) + bar_ticks - 1, bar_ticks);
  if (!notes.empty()) start = std::min(start, floor_to(notes.front().on, bar_ticks));
  for (const PlacedNote& placed : notes) {
    if (placed.off - start > kMostBars * bar_ticks) fail("song {}: has over {} bars", in_quotes(song.id), kMostBars);
    if (written_pitch(placed) <= 12) {
      fail("song {}: the pitch at {} s, {}, is too low for MusicXML", in_quotes(song.id), placed.note.onset_s,
           placed.note.pitch_midi);
    }
  }

  pugi::xml_document document;
  pugi::xml_node part = add_heading(document, song, seconds(start)), measure;
  GlyphWriter writer(notes, *song.key);
  std::string tempo = format_number(*song.tempo_bpm, 4);
  std::int64_t number = 0;
  for (const Bar& bar : notate(notes, start, metre_of(song), grid.cell_ticks())) {
    const std::int64_t tick = start + number * bar_ticks;
    measure = part.append_child("measure");
    measure.append_attribute("number") = ++number;
    if (number == 1) add_opening(measure, song, notes);
    // Playback keeps step with the recording by tempos that are not printed.
    const double bpm = 60.0 * bar_ticks / kQuarterTicks / (seconds(tick + bar_ticks) - seconds(tick));
    if (!song.tempo_map.empty() && format_number(bpm, 4) != tempo) {
      tempo = format_number(bpm, 4);
      measure.append_child("sound").append_attribute("tempo") = tempo.c_str();
    }
    writer.add_bar(measure, bar);
  }
  add_text(measure.append_child("barline"), "bar-style", "light-heavy");
  std::ostringstream text;
  document.save(text, "  ");
  return std::move(text).str();
}

}  // namespace neume
