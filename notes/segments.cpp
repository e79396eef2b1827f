#include "notes/segments.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/grid.h"
#include "notes/estimators.h"
#include "notes/original.h"
#include "notes/text.h"
#include "notes/tuning.h"

namespace neume {
namespace {

/// A segment has a pitch if this share of it is sung, or this much.
constexpr double kSungShare = 0.3, kSungS = 0.15;
/// A syllable this short in which no frame is sung takes its pitch from this far around it.
constexpr double kShortSyllableS = 0.25, kReachS = 0.06;
/// The least length of a note in a slur, and of one that lies mostly in a neighbouring segment.
constexpr double kSlurNoteS = 0.09, kSharedNoteS = 0.2;
constexpr double kSlurSemitones = 0.7;

struct Heard {
  double pitch_midi = 0, confidence = 0, sung_s = 0;
};

/// The median pitch between two times, trusting the middle most.
Heard hear(std::span<const PitchPoint> curve, double from_s, double to_s) {
  std::vector<std::pair<float, double>> votes;
  Heard heard;
  auto point = std::ranges::upper_bound(curve, from_s, {}, &PitchPoint::time_s);
  for (; point != curve.end() && point->time_s < to_s; ++point) {
    if (point->pitch_midi <= 0) continue;
    votes.emplace_back(point->pitch_midi,
                       point->confidence * std::sqrt((point->time_s - from_s) * (to_s - point->time_s)));
    heard.confidence += point->confidence * kFrameS / std::max(to_s - from_s, kFrameS);
    heard.sung_s += kFrameS;
  }
  heard.pitch_midi = weighted_median(std::move(votes));
  heard.confidence = std::min(1.0, heard.confidence);
  return heard;
}

double overlap_s(const Note& a, const Note& b) {
  return std::min(a.offset_s, b.offset_s) - std::max(a.onset_s, b.onset_s);
}

/// Sung notes do not overlap each other.
std::span<const Note> sung_during(std::span<const Note> sung, const Note& segment) {
  const auto first = std::ranges::upper_bound(sung, segment.onset_s, {}, &Note::offset_s);
  return {first, std::ranges::lower_bound(first, sung.end(), segment.offset_s, {}, &Note::onset_s)};
}

/// The segment, cut wherever the singer moves to another pitch.
std::vector<Note> split_at_slurs(const Note& segment, std::span<const Note> sung) {
  std::vector<Note> parts{segment};
  double last_pitch = 0;
  for (const Note& note : sung_during(sung, segment)) {
    const double inside_s = overlap_s(note, segment);
    if (inside_s < std::clamp((note.offset_s - note.onset_s) / 2, kSlurNoteS, kSharedNoteS)) continue;
    if (last_pitch > 0 && std::abs(note.pitch_midi - last_pitch) >= kSlurSemitones) {
      parts.back().offset_s = note.onset_s;
      parts.push_back(
          {.onset_s = note.onset_s, .offset_s = segment.offset_s, .slur = true, .segment = segment.segment});
    }
    last_pitch = note.pitch_midi;
  }
  return parts;
}

/// Returns whether the note has a pitch.
bool give_pitch(Note& note, std::span<const Note> sung, std::span<const PitchPoint> curve) {
  const double length_s = note.offset_s - note.onset_s;
  Heard heard = hear(curve, note.onset_s, note.offset_s);
  const bool is_syllable = note.slur || !note.lyric.empty();
  if (heard.sung_s == 0 && length_s < (is_syllable ? kShortSyllableS : 2 * kFrameS)) {
    heard = hear(curve, note.onset_s - kReachS, note.offset_s + kReachS);
  }
  note.pitch_midi = heard.pitch_midi;
  note.confidence = heard.confidence;
  const auto during = sung_during(sung, note);
  const auto most = std::ranges::max_element(during, {}, [&](const Note& other) { return overlap_s(other, note); });
  note.loudness_db = most == during.end() ? std::nullopt : most->loudness_db;
  const double needed_s = std::min(kSungShare * length_s, is_syllable && length_s < kShortSyllableS ? 0 : kSungS);
  return heard.pitch_midi > 0 && heard.sung_s >= needed_s;
}

}  // namespace

std::vector<Note> fill_segments(std::span<const Note> segments, std::span<const Note> sung,
                                std::span<const PitchPoint> curve, const FillOptions& options) {
  std::vector<Note> filled;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    Note segment = segments[i];
    if (!sung.empty() && !curve.empty() && segment.onset_s > curve.back().time_s + kShortSyllableS) {
      fail("a segment starts at {} s, but the recording ends at {:.2f} s", format_number(segment.onset_s, 3),
           curve.back().time_s);
    }
    if (segment.segment < 0) segment.segment = static_cast<int>(i);
    std::vector<Note> parts = options.split_slurs ? split_at_slurs(segment, sung) : std::vector<Note>();
    if (parts.size() > 1 && std::ranges::all_of(parts, [&](Note& part) { return give_pitch(part, sung, curve); })) {
      filled.append_range(parts);
    } else if (give_pitch(segment, sung, curve)) {
      filled.push_back(std::move(segment));
    }
  }
  if (options.whole_semitones) round_to_score(filled);

  std::vector<Note> notes;
  for (Note& note : filled) {
    if (!notes.empty() && notes.back().segment == note.segment && notes.back().pitch_midi == note.pitch_midi) {
      notes.back().offset_s = note.offset_s;
    } else {
      notes.push_back(std::move(note));
    }
  }
  std::ranges::stable_sort(notes, {}, &Note::onset_s);
  return notes;
}

Song untouched(Song song) {
  const auto original = std::make_shared<Original>(*song.original);
  original->untouched = true;
  song.original = original;
  song.notes.clear();
  return song;
}

}  // namespace neume
