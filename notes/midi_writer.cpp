#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/error.h"
#include "notes/formats.h"
#include "notes/midi.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr int kTicksPerQuarter = 960;
constexpr double kTicksPerS = kTicksPerQuarter * 1e6 / midi::kDefaultQuarterUs;
constexpr int kVelocity = 100;
/// The largest variable-length number: 38 hours of ticks.
constexpr double kLongestGap = 0x0FFFFFFF;

struct TimedMessage {
  double tick;
  int status, key, velocity;
};

std::string big_endian(std::uint32_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string variable_length(std::uint32_t value) {
  std::string text(1, static_cast<char>(value & 0x7F));
  while ((value >>= 7) != 0) text.insert(text.begin(), static_cast<char>(value | 0x80));
  return text;
}

std::string meta_event(int kind, const std::string& data) {
  return variable_length(0) + big_endian(midi::kMeta, 1) + big_endian(kind, 1) + variable_length(data.size()) + data;
}

/// A note lasts at least a tick. One that overlaps another of its pitch takes a further channel, since a note-off does
/// not say which note it ends.
std::vector<TimedMessage> note_events(const Song& song) {
  std::vector<Note> notes = song.notes;
  std::ranges::stable_sort(notes, {}, &Note::onset_s);
  std::vector<std::array<double, midi::kChannels>> busy_until(midi::kKeys);
  std::vector<TimedMessage> events;
  for (const Note& note : notes) {
    const int key = static_cast<int>(std::lround(note.pitch_midi));
    const double on = std::round(note.onset_s * kTicksPerS);
    const double off = std::max(std::round(note.offset_s * kTicksPerS), on + 1);
    int channel = 0;
    while (channel < midi::kChannels && (channel == midi::kDrumChannel || busy_until[key][channel] > on)) ++channel;
    if (channel == midi::kChannels) {
      fail("song {}: more notes of pitch {} overlap at {} s than MIDI can hold", in_quotes(song.id), key, note.onset_s);
    }
    busy_until[key][channel] = off;
    events.push_back({on, midi::kNoteOn | channel, key, kVelocity});
    events.push_back({off, midi::kNoteOff | channel, key, 0});
  }
  // Being stable puts the end of one note before the start of the next.
  std::ranges::stable_sort(events, {}, &TimedMessage::tick);
  return events;
}

}  // namespace

std::string format_midi(const Song& song) {
  std::string track = meta_event(midi::kTrackName, song.id);
  track += meta_event(midi::kTempo, big_endian(midi::kDefaultQuarterUs, 3));
  double tick = 0;
  for (const TimedMessage& event : note_events(song)) {
    if (!(event.tick - tick <= kLongestGap)) {
      fail("song {}: MIDI cannot hold the gap of over 38 hours after {} s", in_quotes(song.id), tick / kTicksPerS);
    }
    track += variable_length(static_cast<std::uint32_t>(event.tick - tick));
    for (const int byte : {event.status, event.key, event.velocity}) track += static_cast<char>(byte);
    tick = event.tick;
  }
  track += meta_event(midi::kEndOfTrack, "");

  const std::string header =
      big_endian(0, 2) + big_endian(1, 2) + big_endian(kTicksPerQuarter, 2);  // Type 0, one track.
  return "MThd" + big_endian(header.size(), 4) + header + "MTrk" + big_endian(track.size(), 4) + track;
}

}  // namespace neume
