#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "neume/note.h"
#include "neume/transcriber.h"

/// Finds the labels that disagree with their recording: Gong et al. (2019), section 3, and faults that they do not
/// treat.
namespace neume {

class FrameFinder;

enum class AuditMethod {
  kAuto,   ///< `kVoice` for one line of notes that the transcriber hears sung, and otherwise `kSlope`.
  kVoice,  ///< From a transcriber's frames.
  kSlope,  ///< From the rise of each note's first two partials.
  kPaper,  ///< The same, read as coarsely as for Gong's released lists, and by those rules alone.
};

inline constexpr Names<AuditMethod, 4> kAuditMethods{{{"auto", AuditMethod::kAuto},
                                                      {"voice", AuditMethod::kVoice},
                                                      {"slope", AuditMethod::kSlope},
                                                      {"paper", AuditMethod::kPaper}}};

struct AuditOptions {
  AuditMethod method = AuditMethod::kAuto;
  std::string model = kDefaultModel;  ///< For `kVoice`.
  /// For `kPaper`: the steepest slope of a slow start, where a full-scale sine has a magnitude of 1.
  double gamma = 0.0016;
  bool correct_shift = true, correct_octaves = true;
  int channel = -1;  ///< One channel, counted from 0; or -1 for a downmix of all.
  int threads = 0;   ///< 0 takes every processor.
};

/// What is wrong with one note. Deviated outranks unplayed, which outranks slow.
struct Verdict {
  enum class Start { kRight, kDeviated, kUnplayed, kSlow };

  Start start = Start::kRight;
  double move_s = 0;  ///< What to add to a deviated note's times, on top of the whole file's shift.
  int octaves = 0;    ///< What to add to its pitch.
};

struct Audit {
  AuditMethod method = AuditMethod::kAuto;  ///< The one that was used.
  /// What to add to every time for the best fit, if some shift stands out.
  std::optional<double> measured_shift_s;
  double shift_s = 0;                   ///< The same if it is large enough to be a fault, and otherwise 0.
  std::vector<Verdict> verdicts;        ///< One for each note.
  std::vector<PitchPoint> pitch_curve;  ///< With `kVoice`.

  std::size_t count(Verdict::Start start) const;
  std::size_t count_octaves() const;
};

/// Threads may share one. Beyond its notes and the transcriber's frames, memory does not grow with a recording.
class Auditor {
 public:
  explicit Auditor(AuditOptions options);
  ~Auditor();

  /// `notes` and each of `estimates`, which are transcribers' outputs, are in order of onset. Throws an `Error` if the
  /// notes do not belong to the recording.
  Audit audit(const std::filesystem::path& audio, std::span<const Note> notes,
              std::span<const std::vector<Note>> estimates = {});

 private:
  FrameFinder& finder();

  AuditOptions options_;
  std::mutex loading_;
  std::unique_ptr<FrameFinder> finder_;
};

/// One note with the corrections that `options` allow. It keeps its duration, unless it would start before the
/// recording.
Note corrected_note(Note note, const Verdict& verdict, double shift_s, const AuditOptions& options);

/// The notes so corrected and without the unplayed ones, in order of onset.
std::vector<Note> corrected_notes(std::span<const Note> notes, const Audit& audit, const AuditOptions& options);

/// Throws an `Error` if `audio` is a pipe, which can be read only once.
void check_rereadable(const std::filesystem::path& audio);

}  // namespace neume
