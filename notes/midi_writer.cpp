#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/error.h"
#include "notes/arrange.h"
#include "notes/formats.h"
#include "notes/midi.h"
#include "notes/midi_clock.h"
#include "notes/text.h"
#include "scores/modulo.h"

namespace neume {
namespace {

/// The largest variable-length number: 38 hours of ticks at 120 beats a minute.
constexpr double kLongestGap = 0x0FFFFFFF;
/// How far the full velocity lies above a song's loudest note.
constexpr double kHeadroomDb = 2;
constexpr int kWheelCentre = 0x2000;
/// A frame this many semitones from its note has the wrong pitch, unless the bend range says otherwise.
constexpr double kWildSemitones = 7;

struct TimedMessage {
  double tick;
  std::string bytes;
};
using TimedMessages = std::vector<TimedMessage>;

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

std::string three_bytes(int first, int second, int third) {
  return {static_cast<char>(first), static_cast<char>(second), static_cast<char>(third)};
}

std::string meta_event(int kind, const std::string& data) {
  return big_endian(midi::kMeta, 1) + big_endian(kind, 1) + variable_length(data.size()) + data;
}

std::string signature_event(TimeSignature metre) {
  const int unit_power = std::countr_zero(static_cast<unsigned>(metre.unit));
  const int clocks_per_click = metre.beat_ticks() * 24 / kQuarterTicks;
  return meta_event(midi::kTimeSignature, three_bytes(metre.beats, unit_power, clocks_per_click) + '\x08');
}

/// A song that does not start on a bar line gets a short first bar.
void add_signatures(const Song& song, const MidiClock& clock, TimedMessages& events) {
  if (song.key)
    events.push_back({0, meta_event(midi::kKeySignature,
                                    {static_cast<char>(song.key->fifths), static_cast<char>(song.key->minor)})});
  if (!song.tempo_bpm && !song.time_signature) return;
  const TimeSignature metre = metre_of(song);
  const int sixteenths = modulo(std::llround(-4 * clock.first_quarter()), 16 * metre.beats / metre.unit);
  TimeSignature pickup{sixteenths, 16};
  while (pickup.beats % 2 == 0 && pickup.unit > metre.unit) pickup = {pickup.beats / 2, pickup.unit / 2};
  if (sixteenths > 0 && pickup.beats <= 255) events.push_back({0, signature_event(pickup)});
  events.push_back({static_cast<double>(sixteenths * MidiClock::kTicksPerSixteenth), signature_event(metre)});
}

class NoteEvents {
 public:
  NoteEvents(const Song& song, const WriteOptions& options, const MidiClock& clock, TimedMessages& events)
      : song_(song), options_(options), clock_(clock), events_(events), busy_until_(midi::kKeys) {
    for (const Note& note : song.notes)
      full_db_ = std::max(full_db_, note.loudness_db.value_or(full_db_ - kHeadroomDb) + kHeadroomDb);
    full_db_ = song.full_velocity_db.value_or(full_db_);
  }

  /// A note lasts at least a tick.
  void add(const Note& note) {
    const int key = static_cast<int>(std::lround(note.pitch_midi));
    const double on = clock_.tick(note.onset_s), off = std::max(clock_.tick(note.offset_s), on + 1);
    const int channel = take_channel(note, key, on, off);
    if (!note.lyric.empty()) events_.push_back({on, meta_event(midi::kLyric, note.lyric)});
    const std::vector<std::pair<double, int>> wheel = options_.bends ? bends(note, key, on, off) : decltype(wheel){};
    if (options_.bends) add_wheel(on, channel, wheel.front().second);
    events_.push_back({on, three_bytes(midi::kNoteOn | channel, key, velocity(note))});
    for (std::size_t i = 1; i < wheel.size(); ++i) add_wheel(wheel[i].first, channel, wheel[i].second);
    events_.push_back({off, three_bytes(midi::kNoteOff | channel, key, 0)});
    if (options_.bends) add_wheel(off, channel, kWheelCentre);
  }

 private:
  /// Notes of one pitch overlap only on different channels, since a note-off does not say which note it ends. The
  /// wheel bends a whole channel, so with bends that goes for all notes.
  int take_channel(const Note& note, int key, double on, double off) {
    auto& busy_until = busy_until_[options_.bends ? 0 : key];
    int channel = 0;
    while (channel < midi::kChannels && (channel == midi::kDrumChannel || busy_until[channel] > on)) ++channel;
    if (channel == midi::kChannels) {
      fail("song {}: more notes overlap at {} s than MIDI can hold", in_quotes(song_.id), note.onset_s);
    }
    if (options_.bends && busy_until[channel] == 0) declare_bend_range(channel);
    busy_until[channel] = off;
    return channel;
  }

  /// Sets registered parameter 0, and then chooses none.
  void declare_bend_range(int channel) {
    for (const auto& [controller, value] :
         {std::pair{101, 0}, {100, 0}, {6, options_.bend_range}, {38, 0}, {101, 127}, {100, 127}}) {
      events_.push_back({0, three_bytes(midi::kControl | channel, controller, value)});
    }
  }

  int velocity(const Note& note) const {
    if (!note.loudness_db || !std::isfinite(*note.loudness_db - full_db_)) return midi::kPlainVelocity;
    const double share = std::pow(10, std::min(0.0, *note.loudness_db - full_db_) / midi::kVelocityDecadeDb);
    return std::max(1, static_cast<int>(std::lround(midi::kFullVelocity * share)));
  }

  /// Ticks and places of the wheel. There is at least one, and the first holds from the note's start.
  std::vector<std::pair<double, int>> bends(const Note& note, int key, double on, double off) const {
    const auto place = [&](double pitch_midi) {
      return std::clamp(static_cast<int>(std::lround(kWheelCentre * (1 + (pitch_midi - key) / options_.bend_range))), 0,
                        2 * kWheelCentre - 1);
    };
    std::vector<std::pair<double, int>> wheel;
    auto point = std::ranges::lower_bound(song_.pitch_curve, note.onset_s, {}, &PitchPoint::time_s);
    for (; point != song_.pitch_curve.end() && clock_.tick(point->time_s) < off; ++point) {
      const double pitch = point->pitch_midi;
      if (!(pitch > 0 && std::abs(pitch - key) <= std::max<double>(kWildSemitones, options_.bend_range))) continue;
      if (wheel.empty() || wheel.back().second != place(pitch))
        wheel.emplace_back(clock_.tick(point->time_s), place(pitch));
    }
    if (wheel.empty()) wheel.emplace_back(on, place(note.pitch_midi));
    return wheel;
  }

  void add_wheel(double tick, int channel, int place) {
    events_.push_back({tick, three_bytes(midi::kPitchWheel | channel, place & 0x7F, place >> 7)});
  }

  const Song& song_;
  const WriteOptions& options_;
  const MidiClock& clock_;
  TimedMessages& events_;
  std::vector<std::array<double, midi::kChannels>> busy_until_;
  double full_db_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

std::string format_midi(const Song& song, const WriteOptions& options) {
  const Timeline timeline = timeline_of(song);
  const MidiClock clock(timeline);
  TimedMessages events{{0, meta_event(midi::kTrackName, song.id)}};
  for (const MidiClock::Tempo& tempo : clock.tempos()) {
    events.push_back(
        {tempo.tick, meta_event(midi::kTempo, big_endian(static_cast<std::uint32_t>(tempo.quarter_us), 3))});
  }
  add_signatures(song, clock, events);
  NoteEvents notes(song, options, clock, events);
  for (const Note& note : song.notes) notes.add(note);
  // Being stable puts the end of one note before the start of the next.
  std::ranges::stable_sort(events, {}, &TimedMessage::tick);
  events.push_back({events.back().tick, meta_event(midi::kEndOfTrack, "")});

  std::string track;
  double tick = 0;
  for (const TimedMessage& event : events) {
    if (!(event.tick - tick <= kLongestGap)) {
      fail("song {}: MIDI cannot hold so long a gap; its limit is 38 hours at 120 beats a minute", in_quotes(song.id));
    }
    track += variable_length(static_cast<std::uint32_t>(event.tick - tick)) + event.bytes;
    tick = event.tick;
  }
  const std::string header =
      big_endian(0, 2) + big_endian(1, 2) + big_endian(MidiClock::kTicksPerQuarter, 2);  // Type 0, one track.
  return "MThd" + big_endian(header.size(), 4) + header + "MTrk" + big_endian(track.size(), 4) + track;
}

}  // namespace neume
