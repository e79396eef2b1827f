#include <algorithm>
#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "base/failures.h"
#include "notes/arrange.h"
#include "notes/formats.h"
#include "notes/lyrics.h"
#include "notes/pitch_names.h"
#include "notes/text.h"
#include "notes/tracks.h"
#include "scores/key.h"

namespace neume {
namespace {

/// Places closer than this many quarter notes are one.
constexpr double kSamePlace = 1e-6;
constexpr double kMostQuarters = 1e9;

double number_in(pugi::xml_node parent, const char* name, std::optional<double> otherwise = {}) {
  const auto number = parent.child(name) ? parse_number(parent.child_value(name)) : otherwise;
  if (!number || std::abs(*number) > kMostQuarters)
    fail("<{}> is {}, where a number is needed", name, in_quotes(parent.child_value(name)));
  return *number;
}

/// In quarter notes a minute; 0 if it gives none.
double metronome_bpm(pugi::xml_node metronome) {
  static const std::map<std::string_view, double> quarters{
      {"whole", 4}, {"half", 2}, {"quarter", 1}, {"eighth", 0.5}, {"16th", 0.25}};
  const auto unit = quarters.find(metronome.child_value("beat-unit"));
  if (unit == quarters.end()) return 0;
  return parse_number(metronome.child_value("per-minute")).value_or(0) * unit->second *
         (metronome.child("beat-unit-dot") ? 1.5 : 1);
}

/// The first verse's.
std::string lyric_in(pugi::xml_node note) {
  const pugi::xml_node lyric = note.child("lyric");
  std::string text;
  bool goes_on = false;
  for (const pugi::xml_node child : lyric.children()) {
    const std::string_view name = child.name(), value = trimmed(child.child_value());
    if (name == "syllabic") goes_on = value == "begin" || value == "middle";
    if (name == "text") text.append(text.empty() ? "" : " ").append(value);
  }
  return goes_on && !text.empty() ? text + '-' : text;
}

/// Reads one part, with times in quarter notes. The first key and time signature go to the song.
class PartReader {
 public:
  PartReader(Song& song, std::map<double, double>& tempos) : song_(song), tempos_(tempos) {}

  std::vector<Note> read(pugi::xml_node part) {
    for (const pugi::xml_node measure : part.children("measure")) {
      now_ = start_ = end_;
      naming("bar " + on_one_line(measure.attribute("number").value()), [&] {
        for (const pugi::xml_node child : measure.children()) read_child(child);
      });
      const double bar = static_cast<double>(metre_of(song_).bar_ticks()) / kQuarterTicks;
      if (end_ == start_) end_ += bar;
      if (start_ == 0 && end_ < bar - kSamePlace) pickup_ = end_;
    }
    return std::move(notes_);
  }

  /// The length of a short first bar, or 0.
  double pickup() const { return pickup_; }

 private:
  void read_child(pugi::xml_node child) {
    const std::string_view name = child.name();
    if (name == "attributes") read_attributes(child);
    if (name == "note" && !child.child("grace")) read_note(child);
    if (name == "backup") now_ = std::max(start_, now_ - duration(child));
    if (name == "forward") now_ += duration(child);
    if (name == "sound" || name == "direction") read_tempo(child);
    end_ = std::max(end_, now_);
  }

  double duration(pugi::xml_node element) const {
    const double quarters = number_in(element, "duration") / divisions_;
    if (!(quarters >= 0 && now_ + quarters < kMostQuarters)) fail("a duration is {} quarter notes", quarters);
    return quarters;
  }

  void read_attributes(pugi::xml_node attributes) {
    divisions_ = number_in(attributes, "divisions", divisions_);
    if (divisions_ <= 0) fail("<divisions> is {}", divisions_);
    if (const pugi::xml_node shift = attributes.child("transpose")) {
      shift_ = number_in(shift, "chromatic") + 12 * number_in(shift, "octave-change", 0);
    }
    if (const pugi::xml_node key = attributes.child("key"); key.child("fifths") && !song_.key) {
      const Key written{static_cast<int>(number_in(key, "fifths")), trimmed(key.child_value("mode")) == "minor"};
      if (std::abs(written.fifths) <= 7) song_.key = transposed(written, static_cast<int>(std::fmod(shift_, 12)));
    }
    const pugi::xml_node time = attributes.child("time");
    const TimeSignature metre{time.child("beats").text().as_int(), time.child("beat-type").text().as_int()};
    if (metre.is_supported() && !song_.time_signature) song_.time_signature = metre;
  }

  void read_tempo(pugi::xml_node element) {
    const pugi::xml_node sound = element.child("sound") ? element.child("sound") : element;
    double bpm = parse_number(sound.attribute("tempo").value()).value_or(0);
    for (const pugi::xml_node type : element.children("direction-type")) {
      if (bpm <= 0) bpm = metronome_bpm(type.child("metronome"));
    }
    if (bpm > 0 && !(bpm >= 1 && bpm <= 10'000)) fail("the tempo is {}", bpm);
    if (bpm > 0) tempos_[std::round(now_ / kSamePlace) * kSamePlace] = bpm;
  }

  void read_note(pugi::xml_node element) {
    const double length = duration(element);
    if (!element.child("chord")) onset_ = std::exchange(now_, now_ + length);
    const pugi::xml_node pitch = element.child("pitch");
    if (!pitch || element.child("cue") || length == 0) return;
    const std::string name = fmt::format("{}{}", trimmed(pitch.child_value("step")), number_in(pitch, "octave"));
    const double midi = parse_pitch_name(name).value_or(-1e9) + number_in(pitch, "alter", 0) + shift_;
    if (!(midi >= 0 && midi <= 127)) fail("{} is not a pitch in MIDI's range", in_quotes(name));

    const std::pair<std::string, double> line{element.child_value("voice"), midi};
    const auto tied = open_ties_.extract(line);
    const bool held = tied && std::abs(notes_[tied.mapped()].offset_s - onset_) < kSamePlace;
    if (!held) notes_.push_back({.onset_s = onset_, .pitch_midi = midi, .lyric = lyric_in(element)});
    const std::size_t index = held ? tied.mapped() : notes_.size() - 1;
    notes_[index].offset_s = onset_ + length;
    if (element.find_child_by_attribute("tie", "type", "start")) open_ties_[line] = index;
  }

  Song& song_;
  std::map<double, double>& tempos_;
  std::vector<Note> notes_;
  std::map<std::pair<std::string, double>, std::size_t> open_ties_;  ///< By voice and pitch.
  double divisions_ = 1, shift_ = 0, pickup_ = 0;
  double start_ = 0, end_ = 0, now_ = 0, onset_ = 0;  ///< The bar's ends, the next note's onset and the last one's.
};

/// The first tempo also holds before its mark. The last anchor lies past `end`.
std::vector<Anchor> tempo_anchors(const std::map<double, double>& tempos, double start_s, double end) {
  std::vector<Anchor> anchors{{0, start_s}};
  double bpm = tempos.empty() ? kDefaultBpm : tempos.begin()->second;
  const auto add = [&](double at) {
    anchors.push_back({at, anchors.back().time_s + (at - anchors.back().quarters) * 60 / bpm});
  };
  for (const auto& [at, next_bpm] : tempos) {
    if (next_bpm != bpm) add(at);
    bpm = next_bpm;
  }
  add(std::max(end, anchors.back().quarters) + 1);
  return anchors;
}

}  // namespace

Song parse_musicxml(std::string_view bytes, const std::string& id, const NoteReadOptions& options) {
  pugi::xml_document document;
  if (const auto result = document.load_buffer(bytes.data(), bytes.size()); !result) {
    fail("is not valid XML: {} at byte {}", lower_case(result.description()), result.offset);
  }
  const pugi::xml_node score = document.child("score-partwise");
  if (!score)
    fail("holds {}, where MusicXML's score-partwise is needed", in_quotes(document.document_element().name()));

  Song song{id};
  std::map<std::string_view, std::string> names;
  for (const pugi::xml_node entry : score.child("part-list").children("score-part")) {
    names[entry.attribute("id").value()] = trimmed(entry.child_value("part-name"));
  }
  std::map<double, double> tempos;
  std::vector<NamedTrack> parts;
  double pickup = 0, end = 0;
  for (const pugi::xml_node part : score.children("part")) {
    PartReader reader(song, tempos);
    std::vector<Note> notes = reader.read(part);
    std::ranges::stable_sort(notes, {}, &Note::onset_s);
    mark_slurs(notes);
    for (const Note& note : notes) end = std::max(end, note.offset_s);
    parts.push_back({names[part.attribute("id").value()], std::move(notes)});
    pickup = reader.pickup();
  }
  song.notes = notes_of_tracks(parts, options);

  const pugi::xml_node start =
      score.child("identification").child("miscellaneous").find_child_by_attribute("name", kScoreStartField);
  const double start_s = std::clamp(parse_number(start.child_value()).value_or(0), -1e4, 1e4);
  const std::vector<Anchor> anchors = tempo_anchors(tempos, start_s, end);
  set_tempo_map(song, anchors);
  const Timeline timeline(*song.tempo_bpm, start_s, anchors);
  song.downbeat_s = timeline.seconds(pickup);
  for (Note& note : song.notes) {
    note.onset_s = std::max(0.0, timeline.seconds(note.onset_s));
    note.offset_s = std::max(note.onset_s + 1e-6, timeline.seconds(note.offset_s));
  }
  return song;
}

}  // namespace neume
