#include "notes/report.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

#include "base/error.h"
#include "notes/error_kinds.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr double kWideOnsetS = 0.1;

SongScores score_song(const Song& song, std::span<const Note> estimate, const Tolerances& tolerances) {
  Tolerances wide = tolerances;
  wide.onset_s = kWideOnsetS;
  const auto [onset, onset_pitch, onset_pitch_offset] = score_notes(song.notes, estimate, tolerances);
  const auto [split, merged, spurious, missed] = count_segment_errors(song.notes, estimate);
  return {song.id,
          song.notes.size(),
          estimate.size(),
          {onset, score_notes(song.notes, estimate, wide).onset, onset_pitch, onset_pitch_offset,
           score_offsets(song.notes, estimate, tolerances)},
          {split, merged, spurious, missed, count_octave_errors(song.notes, estimate, tolerances)}};
}

SongScores overall_of(std::span<const SongScores> songs) {
  SongScores overall;
  for (const SongScores& song : songs) {
    overall.reference_notes += song.reference_notes;
    overall.estimate_notes += song.estimate_notes;
    std::ranges::transform(overall.errors, song.errors, overall.errors.begin(), std::plus());
  }
  std::vector<Score> scores(songs.size());
  for (std::size_t metric = 0; metric < overall.scores.size(); ++metric) {
    std::ranges::transform(songs, scores.begin(), [&](const SongScores& song) { return song.scores[metric]; });
    overall.scores[metric] = mean_score(scores);
  }
  return overall;
}

/// The id comes last, so that one of any width or script leaves the columns straight.
std::string text_row(const SongScores& song, std::string_view name) {
  std::string row;
  for (const Score& score : song.scores) {
    row += fmt::format("{:6.2f} {:6.2f} {:6.2f}  ", 100 * score.precision, 100 * score.recall, 100 * score.f1);
  }
  return fmt::format("{}{:6} {:6}  {}\n", row, song.reference_notes, song.estimate_notes, on_one_line(name));
}

std::string json_members(const SongScores& song, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; const Score& score : song.scores) {
    text += fmt::format(R"("{}": {{"precision": {}, "recall": {}, "f1": {}}}{})", kMetricNames[i++], score.precision,
                        score.recall, score.f1, separator);
  }
  for (std::size_t i = 0; i < kErrorNames.size(); ++i) {
    text += fmt::format(R"({}"{}": {})", i == 0 ? R"("errors": {)" : ", ", kErrorNames[i], song.errors[i]);
  }
  return fmt::format(R"({0}}}{1}"reference_notes": {2}{1}"estimate_notes": {3})", text, separator, song.reference_notes,
                     song.estimate_notes);
}

}  // namespace

Report score_songs(std::span<const Song> references, std::span<const Song> estimates, const Tolerances& tolerances) {
  Report report{.tolerances = tolerances};
  const auto warn = [&](const Song& song, std::string_view what) {
    report.warnings.push_back(fmt::format("song {} {}", in_quotes(song.id), what));
  };
  std::map<std::string_view, const Song*> unused;
  for (const Song& song : estimates) {
    if (!unused.emplace(song.id, &song).second) fail("two estimates have the id {}", in_quotes(song.id));
  }

  for (const Song& song : references) {
    const auto found = unused.extract(song.id);
    std::span<const Note> estimate;
    if (found) estimate = found.mapped()->notes;
    if (!found) {
      warn(song, "has no estimate, and scores zero");
    } else if (song.notes.empty() || estimate.empty()) {
      warn(song,
           song.notes.empty() ? "has an empty reference, and scores zero" : "has an empty estimate, and scores zero");
    }
    report.songs.push_back(score_song(song, estimate, tolerances));
  }
  if (references.empty()) report.warnings.emplace_back("the reference has no songs, so the scores are zero");
  for (const auto& [id, song] : unused) warn(*song, "has no reference, and is left out");
  report.overall = overall_of(report.songs);
  return report;
}

std::string report_as_text(const Report& report) {
  std::string text;
  for (const auto& [name, value] : report.conditions)
    text += fmt::format("{}: {}\n", on_one_line(name), on_one_line(value));
  text += fmt::format("onset tolerance: {} ms\n\n", format_number(1000 * report.tolerances.onset_s, 3));
  for (const std::string_view metric : kMetricNames) text += fmt::format("{:-^20}  ", fmt::format(" {} ", metric));
  text += "--- notes ---\n";
  for (std::size_t i = 0; i < kMetricNames.size(); ++i) text += "     P      R     F1  ";
  text += "   ref    est  song\n";
  for (const SongScores& song : report.songs) text += text_row(song, song.id);
  if (report.songs.size() != 1) {
    text += '\n' + text_row(report.overall, fmt::format("mean of {} songs", report.songs.size()));
  }
  for (std::size_t i = 0; i < kErrorNames.size(); ++i) {
    text += fmt::format("{} {} {}", i == 0 ? "\nnotes in error:" : ",", report.overall.errors[i], kErrorNames[i]);
  }
  return text + '\n';
}

std::string report_as_json(const Report& report) {
  std::vector<std::string> conditions, songs;
  conditions.reserve(report.conditions.size());
  songs.reserve(report.songs.size());
  for (const auto& [name, value] : report.conditions)
    conditions.push_back(json_string(name) + ": " + json_string(value));
  for (const SongScores& song : report.songs) {
    songs.push_back(fmt::format("\n    {}: {{{}}}", json_string(song.id), json_members(song, ", ")));
  }
  return fmt::format("{{\n  {},\n  \"onset_tolerance\": {},\n  \"conditions\": {{{}}},\n  \"songs\": {{{}\n  }}\n}}\n",
                     json_members(report.overall, ",\n  "), report.tolerances.onset_s, fmt::join(conditions, ", "),
                     fmt::join(songs, ","));
}

}  // namespace neume
