#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "labels/audit.h"
#include "notes/metrics.h"

namespace neume {

inline constexpr std::array kAuditFiles{"deviated.tsv", "unplayed.tsv", "slow.tsv", "octave.tsv", "corrected.tsv"};

/// The bytes of each of `kAuditFiles`. A row of a list starts with the note as it was labelled; a deviated one goes on
/// with its corrected onset and offset, and one in the wrong octave with the sung pitch.
std::array<std::string, kAuditFiles.size()> format_audit_files(std::span<const Note> notes, const Audit& audit,
                                                               const AuditOptions& options);

/// One piece's row of the tables.
struct AuditSummary {
  AuditSummary(std::string piece, std::span<const Note> labels, const Audit& audit, std::span<const Note> corrected,
               std::span<const std::vector<Note>> estimates);

  std::string id;
  AuditMethod method;
  std::optional<double> measured_shift_s;
  double shift_s;
  std::array<std::size_t, 5> counts;             ///< Of all notes, and of each list.
  std::vector<Score> on_original, on_corrected;  ///< COnP, for each estimate.
};

/// Gong's Table 1 and, if there are estimates, Table 2.
std::string audit_tables(std::span<const AuditSummary> pieces, std::span<const std::string> estimate_names);
std::string audit_json(std::span<const AuditSummary> pieces, std::span<const std::string> estimate_names);

}  // namespace neume
