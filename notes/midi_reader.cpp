#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>

#include "base/error.h"
#include "notes/arrange.h"
#include "notes/formats.h"
#include "notes/lyrics.h"
#include "notes/midi.h"
#include "notes/text.h"
#include "notes/tracks.h"

namespace neume {
namespace {

/// Every size that a file claims is checked here against the bytes that it has.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes, std::size_t position = 0) : rest_(bytes), position_(position) {}

  bool empty() const { return rest_.empty(); }
  std::size_t position() const { return position_; }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail("the MIDI data is cut short at byte {}", position_ + rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    position_ += count;
    return taken;
  }
  Bytes part(std::size_t count) {
    const std::size_t start = position_;
    return Bytes(take(count), start);
  }
  std::uint32_t big_endian(int count) {
    std::uint32_t value = 0;
    for (const char byte : take(count)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }
  int byte() { return static_cast<int>(big_endian(1)); }
  std::uint32_t variable_length() {
    std::uint32_t value = 0;
    for (int i = 0; i < 4; ++i) {
      const int next = byte();
      value = value << 7 | (next & 0x7F);
      if (next < 0x80) return value;
    }
    fail("byte {}: a MIDI number is longer than four bytes", position_ - 4);
  }

 private:
  std::string_view rest_;
  std::size_t position_;
};

struct TickNote {
  std::uint64_t on, off;
  int key, velocity;
};

struct Track {
  std::string name;
  std::vector<TickNote> notes;
  std::map<std::uint64_t, std::string> lyrics;
};

/// Microseconds a quarter note, by the tick where each tempo starts.
using Tempos = std::map<std::uint64_t, std::uint32_t>;

/// What any track may say of the whole song.
struct Conductor {
  Tempos tempos;
  std::map<std::uint64_t, TimeSignature> metres;
  std::optional<Key> key;
};

void read_meta(int kind, std::size_t size, Bytes data, std::uint64_t tick, Track& track, Conductor& conductor) {
  if (kind == midi::kTrackName && track.name.empty()) track.name = trimmed(data.take(size));
  if (kind == midi::kLyric) track.lyrics[tick] += trimmed(data.take(size));
  if (kind == midi::kTempo) {
    conductor.tempos[tick] = data.big_endian(3);
    if (conductor.tempos[tick] == 0) fail("byte {}: a MIDI tempo is zero", data.position() - 3);
  }
  if ((kind != midi::kTimeSignature && kind != midi::kKeySignature) || size < 2) return;
  const int first = data.byte(), second = data.byte();
  if (kind == midi::kTimeSignature) conductor.metres[tick] = {first, 1 << std::min(second, 8)};
  const int fifths = first < 128 ? first : first - 256;
  if (kind == midi::kKeySignature && !conductor.key && std::abs(fifths) <= 7) conductor.key = Key{fifths, second == 1};
}

/// A note-off ends the oldest note of its channel and key. A note with none lasts to the end of its track.
Track read_track(Bytes bytes, Conductor& conductor) {
  Track track;
  std::multimap<int, std::size_t> sounding;
  std::uint64_t tick = 0;
  const auto end_note = [&](auto entry) {
    TickNote& note = track.notes[entry->second];
    note.off = std::max(tick, note.on + 1);
    sounding.erase(entry);
  };

  for (int status = 0; !bytes.empty();) {
    tick += bytes.variable_length();
    const int first = bytes.byte();
    if (first == midi::kMeta) {
      const int kind = bytes.byte();
      const std::uint32_t size = bytes.variable_length();
      read_meta(kind, size, bytes.part(size), tick, track, conductor);
      if (kind == midi::kEndOfTrack) break;
    } else if (first == midi::kSystemExclusive || first == midi::kEscape) {
      bytes.take(bytes.variable_length());
    } else {
      if (first >= 0x80) status = first;
      const int kind = status & 0xF0, channel = status & 0x0F;
      if (kind == 0 || kind == 0xF0) fail("byte {}: {:#04x} starts no MIDI event", bytes.position() - 1, first);
      const int key = first >= 0x80 ? bytes.byte() : first;
      const int velocity = kind == midi::kProgramChange || kind == midi::kChannelPressure ? 0 : bytes.byte();
      if ((kind != midi::kNoteOn && kind != midi::kNoteOff) || channel == midi::kDrumChannel) continue;
      if (key >= midi::kKeys) fail("byte {}: {} is not a MIDI pitch", bytes.position() - 2, key);
      const int slot = channel * midi::kKeys + key;
      if (kind == midi::kNoteOn && velocity > 0) {
        sounding.emplace(slot, track.notes.size());
        track.notes.push_back({tick, tick, key, velocity});
      } else if (const auto oldest = sounding.lower_bound(slot); oldest != sounding.end() && oldest->first == slot) {
        end_note(oldest);
      }
    }
  }
  while (!sounding.empty()) end_note(sounding.begin());
  return track;
}

/// Ticks to seconds.
class Clock {
 public:
  Clock(std::uint32_t division, const Tempos& tempos) {
    const bool timecode = division >= 0x8000;
    const std::uint32_t ticks = timecode ? division & 0xFF : division;
    if (ticks == 0) fail("the MIDI header gives ticks no length");
    if (timecode) {
      const std::uint32_t frames = 256 - (division >> 8);
      spans_.push_back({0, 0, 1 / (ticks * (frames == 29 ? 30 / 1.001 : frames))});
      return;
    }
    spans_.push_back({0, 0, midi::kDefaultQuarterUs / (1e6 * ticks)});
    for (const auto& [tick, quarter_us] : tempos) spans_.push_back({tick, seconds(tick), quarter_us / (1e6 * ticks)});
  }

  double seconds(std::uint64_t tick) const {
    const Span& span = *(std::ranges::upper_bound(spans_, tick, {}, &Span::tick) - 1);
    return span.start_s + static_cast<double>(tick - span.tick) * span.tick_s;
  }

 private:
  struct Span {
    std::uint64_t tick;
    double start_s, tick_s;
  };
  std::vector<Span> spans_;
};

/// A lyric belongs to the first note that starts with it.
std::vector<Note> timed_notes(Track& track, const Clock& clock) {
  const bool plain =
      std::ranges::all_of(track.notes, [](const TickNote& n) { return n.velocity == midi::kPlainVelocity; });
  std::vector<Note> notes;
  for (const auto [on, off, key, velocity] : track.notes) {
    Note& note = notes.emplace_back(Note{clock.seconds(on), clock.seconds(off), static_cast<double>(key)});
    if (!plain) note.loudness_db = midi::kVelocityDecadeDb * std::log10(1.0 * velocity / midi::kFullVelocity);
    if (auto lyric = track.lyrics.extract(on)) note.lyric = std::move(lyric.mapped());
  }
  mark_slurs(notes);
  return notes;
}

/// Takes the time signature that lasts longest. Programs that know no tempo write the default, and no signature.
void read_beats(const Conductor& conductor, const Clock& clock, std::uint32_t division, std::uint64_t end, Song& song) {
  const auto is_default = [](const auto& tempo) { return tempo.second == midi::kDefaultQuarterUs; };
  if (conductor.metres.empty() && std::ranges::all_of(conductor.tempos, is_default)) return;
  std::vector<Anchor> anchors{{0, 0}};
  const auto add = [&](std::uint64_t tick) {
    anchors.push_back({static_cast<double>(tick) / division, clock.seconds(tick)});
  };
  for (const auto& [tick, quarter_us] : conductor.tempos) {
    if (tick > 0) add(tick);
    end = std::max(end, tick);
  }
  add(end + division);
  set_tempo_map(song, anchors);

  song.downbeat_s = 0;
  std::uint64_t longest = 0;
  end += division;
  for (const auto& [tick, metre] : std::views::reverse(conductor.metres)) {
    if (tick >= end) continue;
    if (end - tick > longest && metre.is_supported() && metre.beats > 1) {
      longest = end - tick;
      song.time_signature = metre;
      song.downbeat_s = clock.seconds(tick);
    }
    end = tick;
  }
}

}  // namespace

Song parse_midi(std::string_view bytes, const std::string& id, const NoteReadOptions& options) {
  if (!bytes.starts_with("MThd")) fail("is not a MIDI file");
  Bytes file(bytes.substr(4), 4);
  Bytes header = file.part(file.big_endian(4));
  const std::uint32_t type = header.big_endian(2), count = header.big_endian(2), division = header.big_endian(2);
  if (type > 1) fail("is a MIDI file of type {}; save it as type 0 or 1", type);

  Conductor conductor;
  std::vector<Track> tracks;
  while (tracks.size() < count) {
    const std::string_view kind = file.take(4);
    const Bytes chunk = file.part(file.big_endian(4));
    if (kind == "MTrk") tracks.push_back(read_track(chunk, conductor));
  }

  const Clock clock(division, conductor.tempos);
  std::vector<NamedTrack> timed;
  std::uint64_t end = 0;
  for (Track& track : tracks) {
    timed.push_back({track.name, timed_notes(track, clock)});
    for (const TickNote& note : track.notes) end = std::max(end, note.off);
  }
  Song song{.id = id, .notes = notes_of_tracks(timed, options), .key = conductor.key, .full_velocity_db = 0};
  if (division < 0x8000) read_beats(conductor, clock, division, end, song);
  return song;
}

}  // namespace neume
