#include "neume/transcriber.h"

#include <map>
#include <mutex>
#include <utility>

#include "infer/frame_finder.h"
#include "infer/separator.h"
#include "notes/decoder.h"
#include "notes/tuning.h"

namespace neume {
namespace {

using ResultTaker = std::function<void(std::size_t, Transcription)>;

/// Calls `callback`, if there is one, while it holds `turn`.
template <typename Result, typename... Arguments>
std::function<Result(Arguments...)> in_turn(std::mutex& turn, const std::function<Result(Arguments...)>& callback) {
  return [&turn, &callback](Arguments... arguments) {
    const std::scoped_lock lock(turn);
    return callback ? callback(std::forward<Arguments>(arguments)...) : Result();
  };
}

class NoteSink : public Sink<Frame> {
 public:
  NoteSink(const TranscribeOptions& options, const DecoderOptions& rules, std::int64_t first_frame,
           std::function<void(Transcription)> take)
      : options_(options), rules_(rules), decoder_(rules, first_frame), frame_(first_frame), take_(std::move(take)) {}

  void push(std::span<const Frame> frames) override {
    decoder_.push(frames, result_.notes);
    if (!options_.pitch_curve) return;
    for (const Frame& frame : frames) {
      result_.pitch_curve.push_back({.time_s = static_cast<double>(frame_++) * kFrameS,
                                     .pitch_midi = frame.silence < rules_.silence_threshold ? frame.pitch_midi : 0,
                                     .confidence = frame.confidence * (1 - frame.silence)});
    }
  }

  void finish() override {
    decoder_.finish(result_.notes);
    if (options_.pitch == Pitch::kScore) round_to_score(result_.notes);
    take_(std::move(result_));
  }

 private:
  const TranscribeOptions& options_;
  DecoderOptions rules_;
  NoteDecoder decoder_;
  std::int64_t frame_;
  std::function<void(Transcription)> take_;
  Transcription result_;
};

}  // namespace

struct Transcriber::State {
  State(const std::string& model, const RunOptions& options)
      : finder(read_checkpoint(find_checkpoint(model)), options), run_options(options) {}

  /// In a batch, a recording that fails goes to `on_result` too.
  void run(std::vector<AudioSource> sources, bool batch, const TranscribeOptions& options,
           const ResultTaker& on_result) {
    const DecoderOptions rules = decoder_of(finder.checkpoint(), options.onset_threshold, options.silence_threshold);
    std::mutex turn;
    const ResultTaker take = in_turn(turn, on_result);
    Job job{.sources = std::move(sources),
            .frames = frames_between(options.start_s, options.end_s),
            .channel = options.channel,
            .on_progress = in_turn(turn, options.on_progress),
            .on_warning = in_turn(turn, options.on_warning),
            .should_stop = in_turn(turn, options.should_stop)};
    if (batch) job.on_error = [&](std::size_t index, const std::string& message) { take(index, {.error = message}); };
    if (options.separate) job.filter = std::bind_front(voice_of, std::ref(separator_for(job)));
    finder.run(job, [&](std::size_t index) {
      return std::make_unique<NoteSink>(options, rules, job.frames.begin, std::bind_front(take, index));
    });
  }

  Separator& separator_for(const Job& job) {
    const std::string device = separation_device(run_options.device, guess_seconds(job), run_options.threads);
    const std::scoped_lock lock(loading);
    std::unique_ptr<Separator>& separator = separators[device];
    if (!separator) {
      separator = make_separator(read_checkpoint(find_checkpoint(run_options.separator)), device, run_options.threads);
    }
    return *separator;
  }

  FrameFinder finder;
  RunOptions run_options;
  std::mutex loading;
  std::map<std::string, std::unique_ptr<Separator>> separators;  ///< By device.
};

Transcriber::Transcriber(const std::string& model, const RunOptions& options)
    : state_(std::make_unique<State>(model, options)) {}
Transcriber::Transcriber(Transcriber&&) noexcept = default;
Transcriber& Transcriber::operator=(Transcriber&&) noexcept = default;
Transcriber::~Transcriber() = default;

std::vector<Note> Transcriber::transcribe(const std::filesystem::path& file, const TranscribeOptions& options) const {
  return analyse({file}, options).notes;
}

std::vector<Note> Transcriber::transcribe(std::span<const float> samples, int sample_rate_hz,
                                          const TranscribeOptions& options) const {
  return analyse(AudioSource::of(samples, sample_rate_hz), options).notes;
}

Transcription Transcriber::analyse(const AudioSource& source, const TranscribeOptions& options) const {
  Transcription only;
  state_->run({source}, false, options, [&](std::size_t, Transcription result) { only = std::move(result); });
  return only;
}

std::vector<Transcription> Transcriber::transcribe_all(std::span<const std::filesystem::path> files,
                                                       const TranscribeOptions& options) const {
  std::vector<Transcription> results(files.size());
  transcribe_all(files, options, [&](std::size_t index, Transcription result) { results[index] = std::move(result); });
  return results;
}

void Transcriber::transcribe_all(std::span<const std::filesystem::path> files, const TranscribeOptions& options,
                                 const ResultTaker& on_result) const {
  std::vector<AudioSource> sources;
  sources.reserve(files.size());
  for (const auto& file : files) sources.push_back({file});
  state_->run(std::move(sources), true, options, on_result);
}

}  // namespace neume
