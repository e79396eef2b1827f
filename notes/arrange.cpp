#include "notes/arrange.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "notes/pitch_names.h"
#include "notes/text.h"
#include "scores/key.h"
#include "scores/tempo.h"

namespace neume {
namespace {

constexpr double kSlowestBpm = 20, kFastestBpm = 400;
constexpr double kLongestBeatsS = 24 * 3600;

/// A whole number from 1 to 1000, or else 0.
int small_count(std::string_view text) {
  const double number = parse_number(text).value_or(0);
  return number >= 1 && number <= 1000 && number == std::floor(number) ? static_cast<int>(number) : 0;
}

TimeSignature parse_time_signature(std::string_view text) {
  const std::size_t slash = text.find('/');
  const TimeSignature metre{small_count(text.substr(0, slash)), small_count(text.substr(slash + 1))};
  if (slash == std::string_view::npos || !metre.is_supported()) {
    fail<UsageError>("the time signature is {}; use 1 to 32 beats of 1, 2, 4, 8 or 16, as in 3/4", in_quotes(text));
  }
  return metre;
}

bool names_key(const WriteOptions& options) { return !options.key.empty() && lower_case(options.key) != "auto"; }

Key parse_key(std::string_view text) {
  std::string_view rest = trimmed(text);
  const auto tonic = take_pitch_class(rest);
  const std::string mode = lower_case(trimmed(rest.substr(rest.find_first_of(":-_") == 0 ? 1 : 0)));
  const bool minor = rest != "M" && (mode == "m" || mode == "min" || mode == "minor");
  if (!tonic || !(minor || rest == "M" || mode.empty() || mode == "maj" || mode == "major")) {
    fail<UsageError>("the key is {}; use auto, or a name such as Eb, F#m or 'A minor'", in_quotes(text));
  }
  const Key key{*tonic - (minor ? 3 : 0), minor};
  if (std::abs(key.fifths) > 7) {
    fail<UsageError>("the key {} needs more than seven {}; use its other name", in_quotes(text),
                     key.fifths > 0 ? "sharps" : "flats");
  }
  return key;
}

Grid parse_grid(std::string_view text) {
  Grid grid;
  for (const auto part : std::views::split(text, ',')) {
    std::string step = lower_case(trimmed({part.begin(), part.end()}));
    const bool triplet = step.ends_with('t');
    if (triplet) step.pop_back();
    const int count = step.starts_with("1/") ? small_count(std::string_view(step).substr(2)) : 0;
    const int in_whole = triplet ? (count % 2 == 0 ? count * 3 / 2 : 0) : count;
    if (in_whole == 0 || in_whole == kWholeTicks || kWholeTicks % in_whole != 0) {
      fail<UsageError>("the grid is {}; use 1/1 to 1/64, triplets such as 1/8t, or a list such as 1/16,1/8t",
                       in_quotes(text));
    }
    if (std::ranges::count(grid.steps, kWholeTicks / in_whole) == 0) grid.steps.push_back(kWholeTicks / in_whole);
  }
  return grid;
}

void check_options(const WriteOptions& options) {
  if (!(options.min_duration_s >= 0))
    fail<UsageError>("the shortest note is {}; use 0 s or more", options.min_duration_s);
  if (!(options.min_pitch >= 0 && options.min_pitch <= options.max_pitch && options.max_pitch <= 127)) {
    fail<UsageError>("the pitch range is {} to {}; use MIDI numbers from 0 to 127, the lower first", options.min_pitch,
                     options.max_pitch);
  }
  if (options.transpose < -127 || options.transpose > 127) {
    fail<UsageError>("the transposition is {}; use -127 to 127 semitones", options.transpose);
  }
  if (options.tempo_bpm && !(*options.tempo_bpm >= kSlowestBpm && *options.tempo_bpm <= kFastestBpm)) {
    fail<UsageError>("the tempo is {}; use auto, or {} to {} quarter notes a minute", *options.tempo_bpm, kSlowestBpm,
                     kFastestBpm);
  }
  if (options.downbeat_s && !(std::abs(*options.downbeat_s) <= kLongestBeatsS)) {
    fail<UsageError>("the downbeat is at {} s; use a time within 24 hours", *options.downbeat_s);
  }
  if (options.bend_range < 1 || options.bend_range > 24) {
    fail<UsageError>("the bend range is {}; use 1 to 24 semitones", options.bend_range);
  }
  if (names_key(options)) parse_key(options.key);
  if (!options.time_signature.empty()) {
    grid_of(options, parse_time_signature(options.time_signature));
  } else if (!options.quantize.empty()) {
    parse_grid(options.quantize);
  }
}

void check_notes(const Song& song) {
  for (const Note& note : song.notes) {
    if (note.onset_s >= 0 && note.offset_s >= note.onset_s && std::isfinite(note.offset_s) && note.pitch_midi >= 0 &&
        note.pitch_midi <= 127) {
      continue;
    }
    fail("song {}: cannot write a note from {} s to {} s with MIDI pitch {}", in_quotes(song.id), note.onset_s,
         note.offset_s, note.pitch_midi);
  }
}

/// A dropped note hands its syllable to the slur after it.
void clean_up(std::vector<Note>& notes, const WriteOptions& options) {
  constexpr double kRoundingS = 1e-9;
  const auto is_dropped = [&](const Note& note) {
    return note.offset_s - note.onset_s + kRoundingS < options.min_duration_s ||
           std::round(note.pitch_midi) < options.min_pitch || std::round(note.pitch_midi) > options.max_pitch;
  };
  for (std::size_t i = 1; i < notes.size(); ++i) {
    if (!notes[i].slur || !is_dropped(notes[i - 1])) continue;
    notes[i].lyric = notes[i - 1].lyric;
    notes[i].slur = notes[i - 1].slur;
  }
  std::erase_if(notes, is_dropped);
}

void transpose(Song& song, int semitones) {
  for (Note& note : song.notes) note.pitch_midi += semitones;
  for (PitchPoint& point : song.pitch_curve)
    point.pitch_midi += point.pitch_midi > 0 ? static_cast<float>(semitones) : 0;
  if (song.key) song.key = transposed(*song.key, semitones);
}

void settle_tempo(Song& song, const WriteOptions& options, bool needs_beats) {
  if (options.tempo_bpm || options.find_tempo) {
    song.tempo_bpm = options.tempo_bpm;
    song.downbeat_s.reset();
    song.tempo_map.clear();
  }
  if (options.downbeat_s) song.downbeat_s = options.downbeat_s;
  if (!needs_beats && !options.find_tempo && !options.downbeat_s) return;

  const bool exact = song.tempo_bpm && !options.find_tempo;
  for (const Note& note : song.notes) {
    if (note.offset_s > kLongestBeatsS) fail("song {}: cannot count beats for over 24 hours", in_quotes(song.id));
  }
  if (exact && song.downbeat_s) return;
  FoundTempo found = find_tempo(song.notes, {metre_of(song), song.tempo_bpm, exact, song.downbeat_s});
  song.tempo_bpm = found.tempo_bpm;
  song.downbeat_s = found.downbeat_s;
  song.tempo_map = std::move(found.map);
}

/// Each note takes its part of the pitch curve with it.
void move_to_grid(Song& song, const Grid& grid) {
  const Timeline timeline = timeline_of(song);
  const auto seconds = [&](std::int64_t tick) { return timeline.seconds(static_cast<double>(tick) / kQuarterTicks); };
  std::vector<Note> notes;
  std::vector<PitchPoint> curve;
  for (const auto& [old, on, off] : quantize(song.notes, timeline, grid)) {
    Note& note = notes.emplace_back(old);
    note.onset_s = std::max(0.0, seconds(on));
    note.offset_s = std::max(note.onset_s, seconds(off));
    auto point = std::ranges::lower_bound(song.pitch_curve, old.onset_s, {}, &PitchPoint::time_s);
    for (; point != song.pitch_curve.end() && point->time_s < old.offset_s; ++point) {
      const double share = (point->time_s - old.onset_s) / (old.offset_s - old.onset_s);
      curve.emplace_back(*point).time_s = std::lerp(note.onset_s, note.offset_s, share);
    }
  }
  std::ranges::stable_sort(curve, {}, &PitchPoint::time_s);
  song.notes = std::move(notes);
  song.pitch_curve = std::move(curve);
}

}  // namespace

Grid grid_of(const WriteOptions& options, TimeSignature metre) {
  if (options.quantize.empty()) return parse_grid(metre.unit <= 4 ? "1/16,1/8t,1/32" : "1/16,1/32");
  Grid grid = parse_grid(options.quantize);
  if (metre.bar_ticks() % grid.cell_ticks() != 0) {
    fail<UsageError>("the grid {} does not fit a bar of {}/{}; use a finer one", in_quotes(options.quantize),
                     metre.beats, metre.unit);
  }
  return grid;
}

void set_tempo_map(Song& song, const std::vector<Anchor>& anchors) {
  song.tempo_bpm = prevailing_bpm(anchors);
  if (anchors.size() > 2) song.tempo_map = anchors;
}

void check_write_options(const WriteOptions& options, NoteFormat format) {
  check_options(options);
  if (options.bends && format != NoteFormat::kMidi) {
    fail<UsageError>("only MIDI holds pitch bends, and the format is {}", name_of(kNoteFormats, format));
  }
}

Song settle(Song song, const WriteOptions& options, bool score) {
  check_options(options);
  check_notes(song);
  std::ranges::stable_sort(song.notes, {}, &Note::onset_s);
  clean_up(song.notes, options);
  transpose(song, options.transpose);
  check_notes(song);
  if (!options.time_signature.empty()) song.time_signature = parse_time_signature(options.time_signature);
  settle_tempo(song, options, score || !options.quantize.empty());
  if (names_key(options)) {
    song.key = parse_key(options.key);
  } else if (!options.key.empty() || (score && !song.key)) {
    song.key = find_key(song.notes);
  }
  return song;
}

Song arrange(Song song, const WriteOptions& options) {
  song = settle(std::move(song), options, false);
  if (!options.quantize.empty()) move_to_grid(song, grid_of(options, metre_of(song)));
  return song;
}

}  // namespace neume
