#include "notes/columns.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/error.h"
#include "notes/delimited.h"
#include "notes/text.h"

namespace neume {
namespace {

using enum Columns::Role;

/// Where a header has two names for one role, the earlier in this list wins.
constexpr std::pair<std::string_view, Columns::Role> kAliases[] = {
    {"onset", kOnset},       {"start", kOnset},       {"begin", kOnset},
    {"on", kOnset},          {"time", kOnset},        {"offset", kOffset},
    {"end", kOffset},        {"stop", kOffset},       {"off", kOffset},
    {"duration", kDuration}, {"dur", kDuration},      {"length", kDuration},
    {"midipitch", kPitch},   {"pitchmidi", kPitch},   {"midinote", kPitch},
    {"notemidi", kPitch},    {"midinumber", kPitch},  {"midi", kPitch},
    {"pitch", kPitch},       {"notenumber", kPitch},  {"hz", kHertz},
    {"pitchhz", kHertz},     {"frequencyhz", kHertz}, {"frequency", kHertz},
    {"freqhz", kHertz},      {"freq", kHertz},        {"f0hz", kHertz},
    {"f0", kHertz},          {"note", kPitch},        {"confidence", kConfidence},
    {"song", kSong},         {"songid", kSong},       {"lyric", kLyric},
    {"lyrics", kLyric},      {"syllable", kLyric},    {"text", kLyric},
    {"word", kLyric},        {"label", kLyric}};
/// Over three years. Later times would lose their microseconds.
constexpr double kLatestS = 1e8;
constexpr std::size_t kUnknown = std::size(kAliases);

/// A name's place in `kAliases`. Case and punctuation do not count, and a time may add "time" and "seconds".
std::size_t find_alias(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  for (std::size_t i = 0; i < kUnknown; ++i) {
    const auto [alias, role] = kAliases[i];
    if (!word.starts_with(alias)) continue;
    std::string_view rest = std::string_view(word).substr(alias.size());
    if (rest.empty()) return i;
    if (role != kOnset && role != kOffset && role != kDuration) continue;
    if (rest.starts_with("time")) rest.remove_prefix(4);
    if (rest.empty() || rest == "s" || rest == "sec" || rest == "secs" || rest == "seconds") return i;
  }
  return kUnknown;
}

}  // namespace

Columns::Columns(const NoteReadOptions& options, std::span<const std::string> header, bool pitched)
    : option_(options.option_prefix + "columns"),
      assumed_(options.columns.empty() && header.empty()),
      pitched_(pitched),
      unit_stated_(!options.columns.empty()) {
  if (options.columns.empty() && !header.empty()) {
    try {
      assign(header);
    } catch (const Error& error) {
      fail("the header {}; {}", error.what(), advice("onset,offset,pitch"));
    }
    return;
  }
  const auto names = split_row(assumed_ ? "onset,offset,pitch" : options.columns, ',');
  try {
    for (const std::string& name : names) {
      if (name != "_" && find_alias(name) == kUnknown) fail("names {}", in_quotes(name));
    }
    assign(names);
  } catch (const Error& error) {
    fail<UsageError>("{} {}; list onset, offset or duration, pitch or hz, and any of confidence, song, lyric and _",
                     option_, error.what());
  }
}

std::size_t Columns::count_known(std::span<const std::string> names) {
  return std::ranges::count_if(names, [](const std::string& name) { return find_alias(name) != kUnknown; });
}

void Columns::assign(std::span<const std::string> names) {
  size_ = names.size();
  std::array<std::size_t, kRoles> best{};
  best.fill(kUnknown);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t alias = find_alias(names[i]);
    if (alias == kUnknown) continue;
    const Role role = kAliases[alias].second;
    if (alias == best[role]) fail("names {} twice", in_quotes(names[i]));
    if (alias < best[role]) best[role] = alias, positions_[role] = i;
  }
  if (positions_[kOffset]) positions_[kDuration].reset();
  positions_[best[kPitch] < best[kHertz] ? kHertz : kPitch].reset();
  // Neume's own CSV has a confidence, and MIDI numbers.
  unit_stated_ =
      unit_stated_ || !positions_[kPitch] || positions_[kConfidence] || kAliases[best[kPitch]].first != "pitch";
  if (!positions_[kOnset]) fail("has no onset in seconds");
  if (!positions_[kOffset] && !positions_[kDuration]) fail("has no offset or duration in seconds");
  if (pitched_ && !positions_[kPitch] && !positions_[kHertz]) fail("has no pitch");
}

Note Columns::note(std::size_t values,
                   const std::function<std::optional<double>(std::size_t, std::string_view)>& number) const {
  const auto optional = [&](Role role, std::string_view name) {
    return positions_[role] && *positions_[role] < values ? number(*positions_[role], name) : std::nullopt;
  };
  const auto required = [&](Role role, std::string_view name) {
    const auto value = optional(role, name);
    if (!value) fail("the {} is missing", name);
    return *value;
  };

  Note note;
  note.onset_s = required(kOnset, "onset");
  note.offset_s = positions_[kOffset] ? required(kOffset, "offset") : note.onset_s + required(kDuration, "duration");
  if (note.onset_s < 0) fail("the onset, {}, is negative", note.onset_s);
  if (note.offset_s == note.onset_s) fail("the note at {} s has zero length", note.onset_s);
  if (note.offset_s < note.onset_s) {
    fail("the offset, {}, is before the onset, {}{}", note.offset_s, note.onset_s,
         positions_[kOffset] ? "; if it is a duration, " + advice("onset,duration,pitch") : "");
  }

  if (note.offset_s > kLatestS) fail("the offset, {}, is past the limit of {:g} s", note.offset_s, kLatestS);

  if (!pitched_) return note;
  if (positions_[kPitch]) {
    note.pitch_midi = required(kPitch, "pitch");
    if (note.pitch_midi < 0 || note.pitch_midi > 127) {
      fail("the pitch, {}, is not a MIDI number from 0 to 127; if it is in Hz, {}", note.pitch_midi,
           advice("onset,offset,hz"));
    }
  } else {
    const double hz = required(kHertz, "frequency");
    note.pitch_midi = 69 + 12 * std::log2(hz / 440);
    if (!(note.pitch_midi >= 0 && note.pitch_midi <= 127)) fail("{} Hz is outside MIDI's range of pitches", hz);
  }

  note.confidence = optional(kConfidence, "confidence").value_or(1);
  if (note.confidence < 0 || note.confidence > 1) fail("the confidence, {}, is not from 0 to 1", note.confidence);
  return note;
}

void Columns::check_plausible(std::span<const Note> notes, std::size_t values) const {
  constexpr double kLowestAudibleMidi = 12;
  if (!pitched_ || notes.empty()) return;
  // A bass's frequencies are all MIDI numbers too, but nobody sings between the semitones above C7.
  const auto seems_hertz = [](const Note& n) { return n.pitch_midi > 96 && n.pitch_midi != std::floor(n.pitch_midi); };
  if (!unit_stated_ && 3 * std::ranges::count_if(notes, seems_hertz) > std::ssize(notes)) {
    fail("pitches such as {} may be in Hz, or MIDI numbers above any voice; {}, or onset,offset,midi",
         std::ranges::find_if(notes, seems_hertz)->pitch_midi, advice("onset,offset,hz"));
  }
  if (!assumed_) return;
  if (values > size_ && std::ranges::all_of(notes, [](const Note& n) { return n.onset_s == std::floor(n.onset_s); })) {
    fail("the first of {} values is always a whole number, and may not be the onset; {}", values,
         advice("_,onset,offset,pitch"));
  }
  if (std::ranges::all_of(notes, [](const Note& note) { return note.pitch_midi < kLowestAudibleMidi; })) {
    fail("the pitch, {}, is too low to hear, as are all the others; {}", notes.front().pitch_midi,
         advice("onset,pitch,duration"));
  }
}

std::string Columns::advice(std::string_view example) const {
  return fmt::format("name the columns, as in {} {}", option_, example);
}

}  // namespace neume
