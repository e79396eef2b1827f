#include "labels/audit.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "infer/frame_finder.h"
#include "labels/audit_methods.h"
#include "labels/matching.h"
#include "labels/mismatch.h"
#include "labels/shift_votes.h"
#include "labels/spectrum.h"

namespace neume {
namespace {

using Start = Verdict::Start;

/// Whether few notes sound together. Faulty labels of one voice overlap a little.
bool is_one_line(std::span<const Note> notes) {
  double total_s = 0, sounding_s = 0, until_s = 0;
  for (const Note& note : notes) {
    total_s += note.offset_s - note.onset_s;
    sounding_s += std::max(0.0, note.offset_s - std::max(note.onset_s, until_s));
    until_s = std::max(until_s, note.offset_s);
  }
  return total_s <= 1.5 * sounding_s;
}

void set_shift(Audit& audit, std::optional<double> measured_s) {
  audit.measured_shift_s = measured_s;
  audit.shift_s = std::abs(measured_s.value_or(0)) >= kMinReportedShiftS ? *measured_s : 0;
}

/// Adds the estimates' second test, and the slow starts, to what the frames say.
void finish_voice_audit(Audit& audit, AudioReader& reader, std::span<const Note> notes,
                        std::span<const std::vector<Note>> estimates) {
  std::vector<Note> sung = moved_by(notes, audit.shift_s);
  for (std::size_t i = 0; i < sung.size(); ++i) sung[i].pitch_midi += 12 * audit.verdicts[i].octaves;
  const std::vector<Opinion> opinions = ask_estimates(sung, estimates);
  const std::vector<Verdict> by_slope = judge_by_slope(reader, sung, opinions);
  for (std::size_t i = 0; i < sung.size(); ++i) {
    Verdict& verdict = audit.verdicts[i];
    if (!opinions.empty()) {
      const bool deviated = verdict.start == Start::kDeviated;
      if (deviated) verdict.move_s = opinions[i].move_s.value_or(0);
      if (deviated ? !opinions[i].move_s : opinions[i].heard) verdict.start = Start::kRight;
    }
    if (verdict.start == Start::kRight && by_slope[i].start == Start::kSlow) verdict.start = Start::kSlow;
  }
}

Audit audit_by_spectrum(AudioReader& reader, std::span<const Note> notes, std::span<const std::vector<Note>> estimates,
                        const AuditOptions& options) {
  Audit audit{.method = options.method == AuditMethod::kPaper ? AuditMethod::kPaper : AuditMethod::kSlope};
  set_shift(audit, shift_by_slope(reader, notes));
  reader.rewind();
  const std::vector<Note> fitted = moved_by(notes, audit.shift_s);
  const std::vector<Opinion> opinions = ask_estimates(fitted, estimates);
  audit.verdicts = audit.method == AuditMethod::kPaper ? judge_by_paper(reader, fitted, opinions, options.gamma)
                                                       : judge_by_slope(reader, fitted, opinions);
  return audit;
}

std::size_t count_faults(const Audit& audit) { return audit.count(Start::kDeviated) + audit.count(Start::kUnplayed); }

/// Labels of another recording would be "corrected" into nonsense.
void check_fit(bool fits, std::size_t notes, const std::filesystem::path& audio) {
  constexpr std::size_t kFewestToTell = 20;
  if (fits || notes < kFewestToTell) return;
  fail(
      "{}: its labels do not fit it at any shift up to {:.0f} s; check that they are of this recording, or choose "
      "another --method",
      audio.string(), ShiftVotes::kReachS);
}

/// The less sure it is where the labels belong, the fewer faults it takes to doubt that they do.
Audit checked(Audit audit, const std::filesystem::path& audio) {
  const std::size_t one_in = !audit.measured_shift_s ? 10 : audit.shift_s != 0 ? 4 : 2;
  check_fit(one_in * count_faults(audit) <= audit.verdicts.size(), audit.verdicts.size(), audio);
  return audit;
}

}  // namespace

std::size_t Audit::count(Start start) const { return std::ranges::count(verdicts, start, &Verdict::start); }

std::size_t Audit::count_octaves() const {
  return verdicts.size() - std::ranges::count(verdicts, 0, &Verdict::octaves);
}

Auditor::Auditor(AuditOptions options) : options_(std::move(options)) {
  if (!(options_.gamma > 0)) fail<UsageError>("gamma is {}; give more than 0", options_.gamma);
  find_checkpoint(options_.model);
}

Auditor::~Auditor() = default;

FrameFinder& Auditor::finder() {
  const std::scoped_lock lock(loading_);
  if (!finder_) {
    finder_ = std::make_unique<FrameFinder>(read_checkpoint(find_checkpoint(options_.model)),
                                            RunOptions{.device = "cpu", .threads = options_.threads});
  }
  return *finder_;
}

Audit Auditor::audit(const std::filesystem::path& audio, std::span<const Note> notes,
                     std::span<const std::vector<Note>> estimates) {
  constexpr double kLeastSungShare = 0.4;
  check_rereadable(audio);
  AudioReader reader(audio, {.sample_rate_hz = Spectrum::kRateHz, .channel = options_.channel, .will_rewind = true});
  const bool automatic = options_.method == AuditMethod::kAuto;
  if (automatic ? !is_one_line(notes) : options_.method != AuditMethod::kVoice) {
    return checked(audit_by_spectrum(reader, notes, estimates, options_), audio);
  }

  const std::vector<Frame> frames = std::move(finder().frames({.sources = {{audio}}, .channel = options_.channel})[0]);
  const DecoderOptions& rules = finder().checkpoint().decoder;
  const std::vector<Note> heard = decode_notes(frames, rules);
  Audit audit{.method = AuditMethod::kVoice};
  set_shift(audit, measure_shift(notes, heard));
  // Even a small shift is taken off here: it is the difference between the labels' convention and the model's.
  const std::vector<Note> fitted = moved_by(notes, audit.measured_shift_s.value_or(0));
  audit.verdicts = judge_by_voice(frames, fitted);

  // The model ignores instruments, or hears only some of their notes.
  const bool sung = sung_share(frames, fitted) >= kLeastSungShare;
  if (automatic && (!sung || 5 * audit.count(Start::kUnplayed) > notes.size())) {
    check_fit(sung || 2 * heard.size() < notes.size(), notes.size(), audio);
    Audit played = audit_by_spectrum(reader, notes, estimates, options_);
    if (!sung || 2 * count_faults(played) < count_faults(audit)) return checked(std::move(played), audio);
    reader.rewind();
  }
  finish_voice_audit(audit, reader, notes, estimates);
  for (const Frame& frame : frames) {
    const double time_s = static_cast<double>(audit.pitch_curve.size()) * kFrameS;
    audit.pitch_curve.push_back({time_s, frame.silence < rules.silence_threshold ? frame.pitch_midi : 0});
  }
  return checked(std::move(audit), audio);
}

Note corrected_note(Note note, const Verdict& verdict, double shift_s, const AuditOptions& options) {
  const double move_s = verdict.move_s + (options.correct_shift ? shift_s : 0);
  note.onset_s = std::max(0.0, note.onset_s + move_s);
  note.offset_s = std::max(0.0, note.offset_s + move_s);
  if (options.correct_octaves) note.pitch_midi = std::clamp(note.pitch_midi + 12 * verdict.octaves, 0.0, 127.0);
  return note;
}

std::vector<Note> corrected_notes(std::span<const Note> notes, const Audit& audit, const AuditOptions& options) {
  std::vector<Note> corrected;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    Note note = corrected_note(notes[i], audit.verdicts[i], audit.shift_s, options);
    if (audit.verdicts[i].start != Start::kUnplayed && note.offset_s > 0) corrected.push_back(std::move(note));
  }
  std::ranges::stable_sort(corrected, {}, [](const Note& note) { return std::tie(note.onset_s, note.pitch_midi); });
  return corrected;
}

void check_rereadable(const std::filesystem::path& audio) {
  if (std::error_code left_to_the_reader; audio == "-" || std::filesystem::is_other(audio, left_to_the_reader)) {
    fail("{}: is a pipe, but must be read more than once; save it as a file first", audio.string());
  }
}

}  // namespace neume
