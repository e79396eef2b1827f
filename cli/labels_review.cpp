#include <memory>
#include <optional>

#include "cli/audit_options.h"
#include "cli/choice.h"
#include "cli/note_output.h"
#include "labels/listening.h"
#include "labels/page.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

/// The page, or the format of the mix.
constexpr Names<std::optional<AudioFormat>, 4> kReviewFormats{
    {{"html", std::nullopt}, {"wav", AudioFormat::kWav}, {"flac", AudioFormat::kFlac}, {"mp3", AudioFormat::kMp3}}};

struct ReviewArguments : AuditArguments {
  std::optional<std::optional<AudioFormat>> format;
  bool audits = true;
};

std::optional<AudioFormat> review_format(const ReviewArguments& arguments, const Destination& destination) {
  const std::string extension = lower_case(destination.path.extension().string());
  if (destination.kind != Destination::Kind::kFile) return arguments.format.value_or(std::nullopt);
  for (const auto& [name, format] : kReviewFormats) {
    if (extension != fmt::format(".{}", name)) continue;
    if (arguments.format.value_or(format) == format) return format;
    fail<UsageError>("{}: its extension disagrees with --format", destination.path.string());
  }
  if (arguments.format) return *arguments.format;
  fail<UsageError>("{}: the name gives no format; end it in one of {}", destination.path.string(),
                   fmt::join(std::views::keys(kReviewFormats), ", "));
}

int review_labels(ReviewArguments& arguments) {
  const int channel = arguments.audit.channel = arguments.labels.channel;
  Destination destination(arguments.labels.output);
  const std::optional<AudioFormat> mix = review_format(arguments, destination);
  destination.extension = fmt::format("{}.{}", mix ? ".review" : "", name_of(kReviewFormats, mix));
  const bool piped = destination.kind == Destination::Kind::kStandardOutput;
  if (mix && piped) fail<UsageError>("audio cannot go to standard output; give -o a file");
  Auditor auditor(arguments.audit);
  const AuditInputs given(arguments);
  if (destination.is_single() && given.inputs.files.size() > 1) fail<UsageError>("for many songs, give -o a folder");
  Batch batch("Writing", given.inputs, {&destination, 1}, arguments.labels.force, given.note_files);

  batch.for_each(arguments.audit.threads, [&](std::size_t index, int) {
    const Input& input = batch.inputs()[index];
    const Song& song = given.songs.at(input.id);
    if (mix) return write_listening_mix(input.path, channel, song.notes, destination.path_for(input), *mix);
    check_fits_page(input.path);
    Audit audit;
    if (arguments.audits) audit = auditor.audit(input.path, song.notes, given.estimates.at(input.id));
    const std::string page = format_page({.title = song.id,
                                          .audio = input.path,
                                          .channel = channel,
                                          .notes = song.notes,
                                          .pitch_curve = audit.pitch_curve,
                                          .audit = arguments.audits ? &audit : nullptr});
    write_result(destination, input, page);
  });
  return batch.exit_code();
}

}  // namespace

Action labels_review_command(CLI::App& app) {
  const auto arguments = std::make_shared<ReviewArguments>();
  arguments->declare(app, "A page, an audio file, or a folder (default: a page beside each recording)");
  add_choice(app, "--format", kReviewFormats, arguments->format,
             "The page, or audio with the notes on the left and the song on the right (default: by -o, or html)");
  app.add_flag("!--no-audit", arguments->audits, "Only show and play the labels");
  app.footer(
      "Examples:\n"
      "  neume labels review song.mp3 song.tsv -o song.html\n"
      "  neume labels review MIR-ST500 labels.json -o pages\n"
      "  neume labels review song.mp3 song.mid -o listen.mp3");
  return [arguments] { return review_labels(*arguments); };
}

}  // namespace neume::cli
