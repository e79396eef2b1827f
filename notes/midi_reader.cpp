#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "base/error.h"
#include "notes/formats.h"
#include "notes/midi.h"
#include "notes/text.h"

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
  int key;
};

struct Track {
  std::string name;
  std::vector<TickNote> notes;
};

/// Microseconds a quarter note, by the tick where each tempo starts.
using Tempos = std::map<std::uint64_t, std::uint32_t>;

/// A note-off ends the oldest note of its channel and key. A note with none lasts to the end of its track.
Track read_track(Bytes bytes, Tempos& tempos) {
  Track track;
  std::multimap<int, std::uint64_t> sounding;
  std::uint64_t tick = 0;
  const auto end_note = [&](auto note) {
    track.notes.push_back({note->second, std::max(tick, note->second + 1), note->first % midi::kKeys});
    sounding.erase(note);
  };

  for (int status = 0; !bytes.empty();) {
    tick += bytes.variable_length();
    const int first = bytes.byte();
    if (first == midi::kMeta) {
      const int kind = bytes.byte();
      const std::uint32_t size = bytes.variable_length();
      Bytes data = bytes.part(size);
      if (kind == midi::kEndOfTrack) break;
      if (kind == midi::kTrackName && track.name.empty()) track.name = trimmed(data.take(size));
      if (kind == midi::kTempo) {
        tempos[tick] = data.big_endian(3);
        if (tempos[tick] == 0) fail("byte {}: a MIDI tempo is zero", data.position() - 3);
      }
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
        sounding.emplace(slot, tick);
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

void keep_chosen(std::vector<Track>& tracks, const NoteReadOptions& options) {
  const std::string wanted = lower_case(options.track);
  std::vector<Track> by_name, by_number;
  std::vector<std::string> choices;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    if (!tracks[i].notes.empty()) choices.push_back(fmt::format("{} {}", i + 1, in_quotes(tracks[i].name)));
    if (lower_case(tracks[i].name) == wanted) by_name.push_back(tracks[i]);
    if (std::to_string(i + 1) == wanted) by_number.push_back(tracks[i]);
  }
  tracks = std::move(by_number.empty() ? by_name : by_number);
  if (tracks.empty()) {
    fail("{}track is {}; the tracks with notes are: {}", options.option_prefix, in_quotes(options.track),
         fmt::join(choices, ", "));
  }
}

}  // namespace

std::vector<Note> parse_midi(std::string_view bytes, const NoteReadOptions& options) {
  if (!bytes.starts_with("MThd")) fail("is not a MIDI file");
  Bytes file(bytes.substr(4), 4);
  Bytes header = file.part(file.big_endian(4));
  const std::uint32_t type = header.big_endian(2), count = header.big_endian(2), division = header.big_endian(2);
  if (type > 1) fail("is a MIDI file of type {}; save it as type 0 or 1", type);

  Tempos tempos;
  std::vector<Track> tracks;
  while (tracks.size() < count) {
    const std::string_view kind = file.take(4);
    const Bytes chunk = file.part(file.big_endian(4));
    if (kind == "MTrk") tracks.push_back(read_track(chunk, tempos));
  }
  if (!options.track.empty()) keep_chosen(tracks, options);

  const Clock clock(division, tempos);
  std::vector<Note> notes;
  for (const Track& track : tracks) {
    for (const auto [on, off, key] : track.notes) {
      notes.push_back({clock.seconds(on), clock.seconds(off), static_cast<double>(key)});
    }
  }
  return notes;
}

}  // namespace neume
