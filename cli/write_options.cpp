#include "cli/write_options.h"

#include "base/error.h"
#include "notes/pitch_names.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

CLI::Option* add_pitch_option(CLI::App& app, const std::string& name, double& target, const std::string& help) {
  const auto set = [&target, name](const std::string& text) {
    const auto pitch = parse_number(text) ? parse_number(text) : parse_pitch_name(text);
    if (!pitch) fail<UsageError>("{} is {}; use a MIDI number, or a name such as C#4", name, in_quotes(text));
    target = *pitch;
  };
  return app.add_option_function<std::string>(name, set, help)->type_name("PITCH");
}

CLI::Option* add_tempo_option(CLI::App& app, WriteOptions& options) {
  const auto set = [&options](const std::string& text) {
    options.tempo_bpm = parse_number(text);
    if (lower_case(text) == "auto") {
      options.find_tempo = true;
    } else if (!options.tempo_bpm) {
      fail<UsageError>("--tempo is {}; use a number or auto", in_quotes(text));
    }
  };
  return app.add_option_function<std::string>("--tempo", set, "Quarter notes a minute, or auto to find and follow it")
      ->type_name("BPM|auto");
}

}  // namespace

void add_write_options(CLI::App& app, WriteOptions& options) {
  CLI::Option* tempo = add_tempo_option(app, options);
  const auto score = {
      tempo,
      app.add_flag("--rubato", options.find_tempo, "The singer is only near --tempo: follow them")->needs(tempo),
      app.add_option("--quantize", options.quantize,
                     "Move notes to a grid: 1/16, triplets as 1/8t, or both as 1/16,1/8t")
          ->type_name("GRID"),
      app.add_option("--time-signature", options.time_signature, "Such as 3/4 or 6/8 (default: 4/4)")->type_name("N/N"),
      app.add_option("--downbeat", options.downbeat_s, "When any one bar starts, in seconds (default: found)"),
      app.add_option("--key", options.key, "Such as Eb or F#m (default: found, for MusicXML)")->type_name("KEY|auto"),
      app.add_flag("--bends", options.bends, "In MIDI, follow the sung pitch with the pitch wheel"),
      app.add_option("--bend-range", options.bend_range, "Semitones each way")
          ->capture_default_str()
          ->needs("--bends")};
  for (CLI::Option* option : score) option->group("Scores and MIDI");

  const auto clean_up = {
      app.add_option("--min-duration", options.min_duration_s, "Drop notes shorter than this, in seconds"),
      add_pitch_option(app, "--min-pitch", options.min_pitch, "Drop notes below this, such as 48 or C3"),
      add_pitch_option(app, "--max-pitch", options.max_pitch, "Drop notes above this"),
      app.add_option("--transpose", options.transpose, "Then move every note by this many semitones")};
  for (CLI::Option* option : clean_up) option->group("Clean-up");
}

}  // namespace neume::cli
