#include "notes/report.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/error.h"
#include "notes/formats.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr double kWideOnsetS = 0.1;
constexpr std::array<std::string_view, 4> kMetrics = {"COn", "COn@100ms", "COnP", "COnPOff"};

std::array<Score, kMetrics.size()> metrics_of(const SongScores& song) {
  return {song.scores.onset, song.onset_100ms, song.scores.onset_pitch, song.scores.onset_pitch_offset};
}

/// The id comes last, so that one of any width or script leaves the columns straight.
std::string text_row(const SongScores& song, std::string_view name) {
  std::string row;
  for (const Score& score : metrics_of(song)) {
    row += fmt::format("{:6.2f} {:6.2f} {:6.2f}  ", 100 * score.precision, 100 * score.recall, 100 * score.f1);
  }
  return fmt::format("{}{:6} {:6}  {}\n", row, song.reference_notes, song.estimate_notes, on_one_line(name));
}

std::string json_members(const SongScores& song, std::string_view separator) {
  std::string text;
  const auto scores = metrics_of(song);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    text += fmt::format(R"("{}": {{"precision": {}, "recall": {}, "f1": {}}}{})", kMetrics[i], scores[i].precision,
                        scores[i].recall, scores[i].f1, separator);
  }
  return fmt::format(R"({}"reference_notes": {}{}"estimate_notes": {})", text, song.reference_notes, separator,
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

  Tolerances wide = tolerances;
  wide.onset_s = kWideOnsetS;
  std::vector<Scores> scores, wide_scores;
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
    scores.push_back(score_notes(song.notes, estimate, tolerances));
    wide_scores.push_back(score_notes(song.notes, estimate, wide));
    report.songs.push_back({song.id, song.notes.size(), estimate.size(), scores.back(), wide_scores.back().onset});
    report.overall.reference_notes += song.notes.size();
    report.overall.estimate_notes += estimate.size();
  }
  if (references.empty()) report.warnings.emplace_back("the reference has no songs, so the scores are zero");
  for (const auto& [id, song] : unused) warn(*song, "has no reference, and is left out");
  report.overall.scores = mean_scores(scores);
  report.overall.onset_100ms = mean_scores(wide_scores).onset;
  return report;
}

std::string report_as_text(const Report& report) {
  std::string text;
  for (const auto& [name, value] : report.conditions)
    text += fmt::format("{}: {}\n", on_one_line(name), on_one_line(value));
  text += fmt::format("onset tolerance: {} ms\n\n", format_number(1000 * report.tolerances.onset_s, 3));
  for (const std::string_view metric : kMetrics) text += fmt::format("{:-^20}  ", fmt::format(" {} ", metric));
  text += "--- notes ---\n";
  for (std::size_t i = 0; i < kMetrics.size(); ++i) text += "     P      R     F1  ";
  text += "   ref    est  song\n";
  for (const SongScores& song : report.songs) text += text_row(song, song.id);
  if (report.songs.size() == 1) return text;
  return text + '\n' + text_row(report.overall, fmt::format("mean of {} songs", report.songs.size()));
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
