#include "cli/audit_options.h"

#include "cli/choice.h"
#include "infer/checkpoint.h"

namespace neume::cli {

CLI::Option* AuditArguments::declare(CLI::App& app, const std::string& output_help) {
  CLI::Option* output = labels.declare(app, output_help);
  app.add_option("--estimate", estimates, "A transcriber's notes, as a file or folder; may be repeated")
      ->type_name("NOTES")
      ->allow_extra_args(false);
  add_choice(app, "--method", kAuditMethods, audit.method, "Default: voice for singing, and slope for instruments");
  app.add_option("--model", audit.model, "The transcriber of --method voice")->capture_default_str();
  app.add_option("--gamma", audit.gamma, "For --method paper, the steepest slope of a slow start")
      ->capture_default_str();
  app.add_option("--threads", audit.threads, "How many songs to work on at once (default: one for each processor)");
  return output;
}

AuditInputs::AuditInputs(const AuditArguments& arguments) : Labelled(pair_with_notes(arguments.labels)) {
  note_files.push_back(find_checkpoint(arguments.audit.model));
  for (const std::string& path : arguments.estimates) {
    // --song names the labels' song, which a transcriber's file of one song need not call the same.
    const bool by_song = arguments.labels.song && read_song_set({path}).songs.size() > 1;
    Labelled found = pair_with_notes(inputs, {path}, by_song ? arguments.labels.song : std::nullopt);
    inputs = found.inputs;
    note_files.append_range(found.note_files);
    for (auto& [id, song] : found.songs) estimates[id].push_back(std::move(song.notes));
  }
  for (const Input& input : inputs.files) estimates.try_emplace(input.id);
}

}  // namespace neume::cli
