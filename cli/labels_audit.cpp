#include <memory>
#include <optional>

#include "base/files.h"
#include "cli/audit_options.h"
#include "labels/audit_report.h"

namespace neume::cli {
namespace {

struct LabelsAuditArguments : AuditArguments {
  bool json = false;
};

/// The place of each of `kAuditFiles`: in the folder for one piece, and in a subfolder each for many. Then, for many,
/// that of all their corrected labels.
std::vector<Destination> audit_destinations(const LabelArguments& arguments, Inputs& inputs) {
  if (arguments.output.empty()) return {};
  const std::filesystem::path folder = arguments.output;
  std::error_code absent;
  if (folder == "-" || (std::filesystem::exists(folder, absent) && !std::filesystem::is_directory(folder, absent))) {
    fail<UsageError>("{}: is not a folder, and an audit writes several files", arguments.output);
  }
  if (!inputs.many) inputs.files.front().name.clear();
  std::vector<Destination> destinations;
  for (const std::string name : kAuditFiles) {
    destinations.emplace_back((folder / "").string()).extension = inputs.many ? '/' + name : name;
  }
  if (inputs.many) {
    const std::filesystem::path all = destinations.emplace_back((folder / "corrected.json").string()).path;
    if (!arguments.force && std::filesystem::exists(all, absent)) {
      fail("{}: exists already; --force replaces it", all.string());
    }
  }
  return destinations;
}

int audit_labels(LabelsAuditArguments& arguments) {
  arguments.audit.channel = arguments.labels.channel;
  Auditor auditor(arguments.audit);
  AuditInputs given(arguments);
  const std::vector<Destination> destinations = audit_destinations(arguments.labels, given.inputs);
  Batch batch("Auditing", given.inputs, destinations, arguments.labels.force, given.note_files);

  std::vector<std::optional<std::pair<AuditSummary, Song>>> results(batch.inputs().size());
  batch.for_each(arguments.audit.threads, [&](std::size_t index, int) {
    const Input& input = batch.inputs()[index];
    const std::vector<Note>& notes = given.songs.at(input.id).notes;
    const auto& estimates = given.estimates.at(input.id);
    const Audit audit = auditor.audit(input.path, notes, estimates);
    if (!destinations.empty()) {
      const auto files = format_audit_files(notes, audit, arguments.audit);
      for (std::size_t i = 0; i < files.size(); ++i) write_file(destinations[i].path_for(input), files[i]);
    }
    const Song corrected{input.id, corrected_notes(notes, audit, arguments.audit)};
    results[index].emplace(AuditSummary(input.id, notes, audit, corrected.notes, estimates), corrected);
  });

  std::vector<AuditSummary> summaries;
  std::vector<Song> corrected;
  for (auto& result : results) {
    if (!result) continue;
    summaries.push_back(std::move(result->first));
    corrected.push_back(std::move(result->second));
  }
  if (summaries.empty()) return batch.exit_code();
  if (destinations.size() > kAuditFiles.size()) {
    write_file(destinations.back().path, format_songs(corrected, NoteFormat::kJson));
  }
  print(arguments.json ? audit_json(summaries, arguments.estimates) : audit_tables(summaries, arguments.estimates));
  return batch.exit_code();
}

}  // namespace

Action labels_audit_command(CLI::App& app) {
  const auto arguments = std::make_shared<LabelsAuditArguments>();
  arguments->declare(app, "The folder for the lists and corrected.tsv (default: only print the tables)");
  app.add_flag("!--no-shift", arguments->audit.correct_shift, "Report a whole file's shift, but do not correct it");
  app.add_flag("!--no-octaves", arguments->audit.correct_octaves, "List wrong octaves, but do not correct them");
  app.add_flag("--json", arguments->json, "Print the tables as JSON");
  app.footer(
      "Examples:\n"
      "  neume labels audit song.mp3 song.tsv -o audit\n"
      "  neume labels audit MIR-ST500 labels.json -o audit\n"
      "  neume labels audit maps/audio maps/labels --estimate cnn --estimate google -o audit");
  return [arguments] { return audit_labels(*arguments); };
}

}  // namespace neume::cli
