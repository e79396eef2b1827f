#include "neume/transcriber.h"

#include <mutex>
#include <utility>

#include "infer/frame_finder.h"
#include "infer/separator.h"
#include "notes/decoder.h"
#include "notes/tuning.h"

namespace neume {
namespace {

using ResultTaker = std::function<void(std::size_t, Transcription)>;

float threshold(const std::optional<double>& given, float usual, const char* name) {
  if (given && !(*given >= 0 && *given <= 1)) fail<UsageError>("the {} threshold is {}; use 0 to 1", name, *given);
  return given ? static_cast<float>(*given) : usual;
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

  void run(Job job, const TranscribeOptions& options, const ResultTaker& take) {
    DecoderOptions rules = finder.checkpoint().decoder;
    rules.onset_threshold = threshold(options.onset_threshold, rules.onset_threshold, "onset");
    rules.silence_threshold = threshold(options.silence_threshold, rules.silence_threshold, "silence");
    job.frames = frames_between(options.start_s, options.end_s);
    job.channel = options.channel;
    if (options.separate) job.filter = std::bind_front(voice_of, std::ref(loaded_separator()));
    finder.run(job, [&](std::size_t index) {
      return std::make_unique<NoteSink>(options, rules, job.frames.begin, std::bind_front(take, index));
    });
  }

  std::vector<Note> notes_of(const AudioSource& source, const TranscribeOptions& options) {
    std::vector<Note> notes;
    run({.sources = {source}}, options, [&](std::size_t, Transcription result) { notes = std::move(result.notes); });
    return notes;
  }

  Separator& loaded_separator() {
    const std::scoped_lock lock(loading);
    if (!separator) {
      separator = make_separator(read_checkpoint(find_checkpoint(run_options.separator)), run_options.device,
                                 run_options.threads);
    }
    return *separator;
  }

  FrameFinder finder;
  RunOptions run_options;
  std::mutex loading;
  std::unique_ptr<Separator> separator;
};

Transcriber::Transcriber(const std::string& model, const RunOptions& options)
    : state_(std::make_unique<State>(model, options)) {}
Transcriber::Transcriber(Transcriber&&) noexcept = default;
Transcriber& Transcriber::operator=(Transcriber&&) noexcept = default;
Transcriber::~Transcriber() = default;

std::vector<Note> Transcriber::transcribe(const std::filesystem::path& file, const TranscribeOptions& options) const {
  return state_->notes_of({file}, options);
}

std::vector<Note> Transcriber::transcribe(std::span<const float> samples, int sample_rate_hz,
                                          const TranscribeOptions& options) const {
  return state_->notes_of(AudioSource::of(samples, sample_rate_hz), options);
}

std::vector<Transcription> Transcriber::transcribe_all(std::span<const std::filesystem::path> files,
                                                       const TranscribeOptions& options) const {
  std::vector<Transcription> results(files.size());
  transcribe_all(files, options,
                 {[&](std::size_t index, Transcription result) { results[index] = std::move(result); }});
  return results;
}

void Transcriber::transcribe_all(std::span<const std::filesystem::path> files, const TranscribeOptions& options,
                                 const BatchListener& listener) const {
  std::mutex turn;
  const auto in_turn = [&turn](const auto& callback) {
    return [&turn, &callback](auto&&... arguments) {
      const std::scoped_lock lock(turn);
      if (callback) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  };
  const ResultTaker take = in_turn(listener.on_result);
  Job job{.on_error = [&](std::size_t index, const std::string& message) { take(index, {.error = message}); },
          .on_progress = in_turn(listener.on_progress),
          .on_warning = in_turn(listener.on_warning)};
  for (const auto& file : files) job.sources.push_back({file});
  state_->run(std::move(job), options, take);
}

}  // namespace neume
