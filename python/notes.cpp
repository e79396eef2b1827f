#include <memory>

#include "base/files.h"
#include "notes/note_files.h"
#include "notes/report.h"
#include "notes/song_sets.h"
#include "python/bindings.h"

namespace neume::python {
namespace {

namespace fs = std::filesystem;

/// What a chart or a DiffSinger row held besides its notes. Python only carries it from reading to writing.
struct KeptFields {
  std::shared_ptr<const Original> original;
};

template <typename Value>
void read_field(nb::handle from, const char* name, Value& value) {
  if (const nb::object given = from.attr(name); !nb::try_cast(given, value)) {
    throw nb::type_error(fmt::format("{} cannot be {}", name, nb::repr(given).c_str()).c_str());
  }
}

/// From a `neume.Notes`.
Song song_of(nb::handle from) {
  Song song;
  for (const nb::handle given : from) {
    Note& note = song.notes.emplace_back();
    read_field(given, "onset", note.onset_s);
    read_field(given, "offset", note.offset_s);
    read_field(given, "pitch", note.pitch_midi);
    read_field(given, "confidence", note.confidence);
    read_field(given, "loudness", note.loudness_db);
    read_field(given, "lyric", note.lyric);
    read_field(given, "slur", note.slur);
    read_field(given, "segment", note.segment);
  }
  nb::ndarray<const double, nb::shape<-1, 3>, nb::device::cpu> curve;
  std::optional<std::pair<int, int>> time_signature;
  std::optional<std::pair<int, bool>> key;
  std::optional<KeptFields> kept;
  std::vector<std::pair<double, double>> tempo_map;
  read_field(from, "id", song.id);
  read_field(from, "pitch_curve", curve);
  read_field(from, "tempo", song.tempo_bpm);
  read_field(from, "downbeat", song.downbeat_s);
  read_field(from, "time_signature", time_signature);
  read_field(from, "key", key);
  read_field(from, "_full_velocity", song.full_velocity_db);
  read_field(from, "tempo_map", tempo_map);
  read_field(from, "_audio_name", song.audio_name);
  read_field(from, "_kept", kept);
  for (std::size_t i = 0; i < curve.shape(0); ++i) {
    song.pitch_curve.push_back({curve(i, 0), static_cast<float>(curve(i, 1)), static_cast<float>(curve(i, 2))});
  }
  if (time_signature) song.time_signature = {time_signature->first, time_signature->second};
  if (key) song.key = {key->first, key->second};
  for (const auto& [quarters, time_s] : tempo_map) song.tempo_map.push_back({quarters, time_s});
  if (kept) song.original = kept->original;
  return song;
}

std::vector<Song> songs_of(const nb::list& from) {
  std::vector<Song> songs;
  for (const nb::handle song : from) songs.push_back(song_of(song));
  return songs;
}

/// The notes, and the attributes of a `neume.Notes`.
nb::tuple song_to_python(const Song& song) {
  nb::list tempo_map;
  for (const Anchor& anchor : song.tempo_map) tempo_map.append(std::pair(anchor.quarters, anchor.time_s));
  nb::dict fields;
  fields["id"] = song.id;
  fields["pitch_curve"] = to_python(song.pitch_curve);
  fields["tempo"] = song.tempo_bpm;
  fields["tempo_map"] = tempo_map;
  fields["_audio_name"] = song.audio_name;
  fields["downbeat"] = song.downbeat_s;
  fields["_full_velocity"] = song.full_velocity_db;
  if (song.time_signature) fields["time_signature"] = std::pair(song.time_signature->beats, song.time_signature->unit);
  if (song.key) fields["key"] = std::pair(song.key->fifths, song.key->minor);
  if (song.original) fields["_kept"] = KeptFields{song.original};
  return nb::make_tuple(to_python(song.notes), fields);
}

/// From a namespace that has only the options that the user gave.
WriteOptions write_options_of(nb::handle from) {
  WriteOptions options;
  const auto read = [&](const char* name, auto& value) {
    if (nb::hasattr(from, name)) read_field(from, name, value);
  };
  read("min_duration", options.min_duration_s);
  read("min_pitch", options.min_pitch);
  read("max_pitch", options.max_pitch);
  read("transpose", options.transpose);
  read("tempo", options.tempo_bpm);
  read("rubato", options.find_tempo);
  read("time_signature", options.time_signature);
  read("downbeat", options.downbeat_s);
  read("key", options.key);
  read("quantize", options.quantize);
  read("bends", options.bends);
  read("bend_range", options.bend_range);
  return options;
}

nb::list read_file_songs(const fs::path& path, const std::string& columns, const std::string& track) {
  nb::list songs;
  for (const Song& song : without_gil([&] { return read_songs(path, {columns, track, ""}); })) {
    songs.append(song_to_python(song));
  }
  return songs;
}

void write_file_songs(const nb::list& from, const fs::path& path, const std::optional<std::string>& format_name,
                      nb::handle given_options) {
  const auto songs = songs_of(from);
  const WriteOptions options = write_options_of(given_options);
  without_gil([&] {
    std::optional<NoteFormat> given;
    if (format_name) given = choice(kNoteFormats, *format_name, "format");
    const NoteFormat format = output_format(path, given, songs.empty() ? std::nullopt : original_format(songs.front()));
    check_write_options(options, format);
    write_file(path, format_songs(songs, format, options));
  });
}

nb::tuple arrange_song(nb::handle from, nb::handle given_options) {
  Song song = song_of(from);
  const WriteOptions options = write_options_of(given_options);
  return song_to_python(without_gil([&] { return arrange(std::move(song), options); }));
}

/// The report as JSON, and its warnings.
auto score_pairs(const SongPairs& pairs, double onset_tolerance_s) {
  if (!pairs.errors.empty()) throw Error(pairs.errors.front());
  const Report report = score_songs(pairs.references, pairs.estimates, {.onset_s = onset_tolerance_s});
  return std::pair(report_as_json(report), report.warnings);
}

auto evaluate_files(const fs::path& reference, const fs::path& estimate, double onset_tolerance_s) {
  return without_gil([&] { return score_pairs(read_song_pairs({reference}, {estimate}), onset_tolerance_s); });
}

auto evaluate_songs(const nb::list& references, const nb::list& estimates, double onset_tolerance_s) {
  const SongPairs pairs{songs_of(references), songs_of(estimates)};
  return without_gil([&] { return score_pairs(pairs, onset_tolerance_s); });
}

}  // namespace

nb::tuple to_python(const Note& note) {
  return nb::make_tuple(note.onset_s, note.offset_s, note.pitch_midi, note.confidence, note.loudness_db, note.lyric,
                        note.slur, note.segment);
}

nb::list to_python(std::span<const Note> notes) {
  nb::list rows;
  for (const Note& note : notes) rows.append(to_python(note));
  return rows;
}

Curve to_python(std::span<const PitchPoint> curve) {
  std::vector<double> values;
  values.reserve(3 * curve.size());
  for (const PitchPoint& point : curve) values.insert(values.end(), {point.time_s, point.pitch_midi, point.confidence});
  return to_array<Curve>(std::move(values), 3);
}

void bind_notes(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<KeptFields>(module, "KeptFields");  // NOLINT(bugprone-unused-raii)
  module.def("read_songs", read_file_songs);
  module.def("write_songs", write_file_songs, any, any, any, any);
  module.def("arrange", arrange_song);
  module.def("evaluate_files", evaluate_files);
  module.def("evaluate_songs", evaluate_songs);
}

}  // namespace neume::python
