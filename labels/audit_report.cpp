#include "labels/audit_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "labels/mismatch.h"
#include "notes/text.h"

namespace neume {
namespace {

constexpr std::array kCountNames{"notes", "deviated", "unplayed", "slow", "octave"};
constexpr std::array kLabelVersions{std::pair{"original", &AuditSummary::on_original},
                                    std::pair{"corrected", &AuditSummary::on_corrected}};

Score mean_over_pieces(std::span<const AuditSummary> pieces, std::vector<Score> AuditSummary::* version,
                       std::size_t estimate) {
  std::vector<Score> scores;
  for (const AuditSummary& piece : pieces) scores.push_back((piece.*version)[estimate]);
  return mean_score(scores);
}

std::array<std::size_t, kCountNames.size()> total_counts(std::span<const AuditSummary> pieces) {
  std::array<std::size_t, kCountNames.size()> totals{};
  for (const AuditSummary& piece : pieces) std::ranges::transform(totals, piece.counts, totals.begin(), std::plus());
  return totals;
}

}  // namespace

std::array<std::string, kAuditFiles.size()> format_audit_files(std::span<const Note> notes, const Audit& audit,
                                                               const AuditOptions& options) {
  std::array<std::string, kAuditFiles.size()> files;
  auto& [deviated, unplayed, slow, octave, corrected] = files;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    const Verdict& verdict = audit.verdicts[i];
    const std::string row = format_note(notes[i], "\t");
    if (verdict.start == Verdict::Start::kUnplayed) unplayed += row + '\n';
    if (verdict.start == Verdict::Start::kSlow) slow += row + '\n';
    if (verdict.start == Verdict::Start::kDeviated) {
      const Note moved = corrected_note(notes[i], verdict, audit.shift_s, options);
      deviated += fmt::format("{}\t{}\t{}\n", row, format_number(moved.onset_s, 6), format_number(moved.offset_s, 6));
    }
    if (verdict.octaves != 0) {
      octave += fmt::format("{}\t{}\n", row, format_number(notes[i].pitch_midi + 12 * verdict.octaves, 6));
    }
  }
  for (const Note& note : corrected_notes(notes, audit, options)) corrected += format_note(note, "\t") + '\n';
  return files;
}

AuditSummary::AuditSummary(std::string piece, std::span<const Note> labels, const Audit& audit,
                           std::span<const Note> corrected, std::span<const std::vector<Note>> estimates)
    : id(std::move(piece)),
      method(audit.method),
      measured_shift_s(audit.measured_shift_s),
      shift_s(audit.shift_s),
      counts{labels.size(), audit.count(Verdict::Start::kDeviated), audit.count(Verdict::Start::kUnplayed),
             audit.count(Verdict::Start::kSlow), audit.count_octaves()} {
  for (const std::vector<Note>& estimate : estimates) {
    on_original.push_back(score_notes(labels, estimate).onset_pitch);
    on_corrected.push_back(score_notes(corrected, estimate).onset_pitch);
  }
}

std::string audit_tables(std::span<const AuditSummary> pieces, std::span<const std::string> estimate_names) {
  std::size_t width = std::string_view("estimate").size();
  for (const AuditSummary& piece : pieces) width = std::max(width, piece.id.size());
  std::string text =
      fmt::format("{:<{}} {:>9}  {:>9}  method\n", "piece", width, fmt::join(kCountNames, ""), "shift (s)");
  std::string remarks;
  for (const AuditSummary& piece : pieces) {
    const std::string id = on_one_line(piece.id);
    text += fmt::format("{:<{}} {:>9}  {:>9}  {}\n", id, width, fmt::join(piece.counts, ""),
                        piece.measured_shift_s ? fmt::format("{:+.3f}", *piece.measured_shift_s) : "unknown",
                        name_of(kAuditMethods, piece.method));
    if (piece.shift_s != 0) remarks += fmt::format("{}: {}\n", id, describe_shift(piece.shift_s));
  }
  if (pieces.size() > 1) text += fmt::format("{:<{}} {:>9}\n", "total", width, fmt::join(total_counts(pieces), ""));
  if (!remarks.empty()) text += '\n' + remarks;
  if (estimate_names.empty()) return text;

  text += fmt::format("\n{:<9} {:>7} {:>7} {:>7}  estimate\n", "labels", "F", "P", "R");
  for (std::size_t i = 0; i < estimate_names.size(); ++i) {
    for (const auto& [name, version] : kLabelVersions) {
      const Score score = mean_over_pieces(pieces, version, i);
      text += fmt::format("{:<9} {:>7.2f} {:>7.2f} {:>7.2f}  {}\n", name, 100 * score.f1, 100 * score.precision,
                          100 * score.recall, on_one_line(estimate_names[i]));
    }
  }
  return text;
}

std::string audit_json(std::span<const AuditSummary> pieces, std::span<const std::string> estimate_names) {
  using Json = nlohmann::ordered_json;
  const auto counts_of = [](const auto& counts) {
    Json object;
    for (std::size_t i = 0; i < counts.size(); ++i) object[kCountNames[i]] = counts[i];
    return object;
  };
  Json report = counts_of(total_counts(pieces));
  for (const AuditSummary& piece : pieces) {
    Json& row = report["songs"][piece.id] = counts_of(piece.counts);
    row["shift"] = piece.measured_shift_s ? Json(*piece.measured_shift_s) : Json();
    row["shifted"] = piece.shift_s != 0;
    row["method"] = name_of(kAuditMethods, piece.method);
  }
  for (std::size_t i = 0; i < estimate_names.size(); ++i) {
    for (const auto& [name, version] : kLabelVersions) {
      const Score score = mean_over_pieces(pieces, version, i);
      report["estimates"][estimate_names[i]][name] = {
          {"precision", score.precision}, {"recall", score.recall}, {"f1", score.f1}};
    }
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace neume
