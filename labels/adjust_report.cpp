#include "labels/adjust_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "notes/text.h"
#include "notes/unvoiced_plots.h"

namespace neume {
namespace {

constexpr int kPlottedDistanceMs = 200;

struct AdjustCounts {
  explicit AdjustCounts(std::span<const AdjustedSong> songs) {
    for (const AdjustedSong& song : songs) {
      const auto& [notes, moves, distances_s] = song.adjustment;
      segments += std::ssize(song.segments);
      onsets += std::ssize(notes);
      inside += std::ranges::count(distances_s, 0.0);
      moved += std::ranges::count(moves, false, &OnsetMove::held);
      held += std::ranges::count(moves, true, &OnsetMove::held);
      cut += std::ranges::count_if(moves, [](const OnsetMove& move) { return move.cut_from_s.has_value(); });
    }
  }

  std::ptrdiff_t segments = 0, onsets = 0, inside = 0, moved = 0, held = 0, cut = 0;
};

double percent_of(std::ptrdiff_t part, std::ptrdiff_t whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string describe_move(const OnsetMove& move) {
  if (move.held) return "held";
  return move.cut_from_s ? fmt::format("moved; note {} ended at {:.3f}", move.note, *move.cut_from_s) : "moved";
}

Plot plot_onset_distances(const AdjustReport& report) {
  std::vector<double> distances_s;
  for (const AdjustedSong& song : report.songs) {
    distances_s.append_range(song.adjustment.distances_s);
  }
  std::ranges::sort(distances_s);
  const auto point_at = [&](double distance_s) {
    const auto within = std::ranges::upper_bound(distances_s, distance_s) - distances_s.begin();
    return Plot::Point{1000 * distance_s, static_cast<double>(within)};
  };
  Plot::Series onsets{.name = fmt::format("{} onsets", distances_s.size())};
  for (int ms = 0; ms <= kPlottedDistanceMs; ++ms) onsets.points.push_back(point_at(ms / 1000.0));
  return {"Distance from an onset to the nearest unvoiced segment",
          "Distance before adjustment (ms)",
          "Onsets no further than this",
          {onsets, {"The limit", Plot::Mark::kDots, {point_at(report.limit_s)}}}};
}

}  // namespace

std::string adjust_report_as_text(const AdjustReport& report) {
  std::string text;
  for (const AdjustedSong& song : report.songs) {
    for (const OnsetMove& move : song.adjustment.moves) {
      text += fmt::format("{}\t{}\t{:.3f}\t{:.3f}\t{}\n", on_one_line(song.id), move.note + 1, move.from_s, move.to_s,
                          describe_move(move));
    }
  }
  if (!text.empty()) text = "song\tnote\tfrom\tto\tresult\n" + text + "\n";
  const auto line = [&](const std::string& label, std::ptrdiff_t count, const std::string& remark = {}) {
    text += fmt::format("{:<26}{:>7}{}\n", label, count, remark.empty() ? "" : "  " + remark);
  };
  const AdjustCounts counts(report.songs);
  line("Songs", std::ssize(report.songs));
  line("Unvoiced segments", counts.segments);
  line("Onsets", counts.onsets);
  line("  inside a segment", counts.inside, fmt::format("{:.1f}% of onsets", percent_of(counts.inside, counts.onsets)));
  line(fmt::format("  within {:g} ms, moved", 1000 * report.limit_s), counts.moved,
       fmt::format("{:.1f}% of onsets, {:.1f}% of segments", percent_of(counts.moved, counts.onsets),
                   percent_of(counts.moved, counts.segments)));
  line(fmt::format("  within {:g} ms, held", 1000 * report.limit_s), counts.held);
  line("Offsets brought forward", counts.cut);
  if (report.judged.empty()) return text;
  return text + fmt::format("R-precision of the unvoiced frames: {:.2f}%\n",
                            100 * balance_unvoiced(report.judged, report.decoding.transitions).precision);
}

std::string adjust_report_as_json(const AdjustReport& report) {
  using nlohmann::ordered_json;
  const AdjustCounts counts(report.songs);
  ordered_json result{{"limit_s", report.limit_s}, {"songs", report.songs.size()}, {"segments", counts.segments},
                      {"onsets", counts.onsets},   {"inside", counts.inside},      {"moved", counts.moved},
                      {"held", counts.held},       {"offsets_cut", counts.cut}};
  if (!report.judged.empty()) {
    result["r_precision"] = balance_unvoiced(report.judged, report.decoding.transitions).precision;
  }
  ordered_json& moves = result["moves"] = ordered_json::array();
  for (const AdjustedSong& song : report.songs) {
    for (const OnsetMove& move : song.adjustment.moves) {
      moves.push_back(
          {{"song", song.id}, {"note", move.note + 1}, {"from", move.from_s}, {"to", move.to_s}, {"held", move.held}});
      if (move.cut_from_s) moves.back()["previous_offset"] = *move.cut_from_s;
    }
  }
  return result.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

std::array<Plot, kAdjustPlotFiles.size()> adjust_plots(const AdjustReport& report) {
  std::vector<UnvoicedSegment> found, labelled;
  for (const AdjustedSong& song : report.songs) found.append_range(song.segments);
  for (const JudgedClip& clip : report.judged) {
    const std::vector<UnvoicedSegment> segments = unvoiced_segments(clip.labels);
    labelled.append_range(segments);
  }
  return {plot_unvoiced_durations(found, labelled),
          report.judged.empty()
              ? plot_unvoiced_curve(report.decoding.curve, "the clips that set the classifier's prior")
              : plot_unvoiced_curve(unvoiced_curve(report.judged, report.decoding.transitions), "these songs"),
          plot_onset_distances(report)};
}

}  // namespace neume
