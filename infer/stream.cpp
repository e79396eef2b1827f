#include "neume/stream.h"

#include <algorithm>
#include <utility>

#include "audio/checks.h"
#include "audio/resampler.h"
#include "base/error.h"
#include "infer/frame_finder.h"
#include "infer/frame_stream.h"
#include "notes/decoder.h"

namespace neume {
namespace {

Stages live_stages(const Checkpoint& checkpoint, const std::string& model) {
  Stages stages = stages_of(checkpoint, {});
  if (checkpoint.level != Level::kRunning) {
    fail<UsageError>(
        "{} scales by the peak of a whole recording, so it cannot listen live; use a model with a running level, such "
        "as {}",
        model, kDefaultLiveModel);
  }
  return stages;
}

}  // namespace

struct Stream::State {
  State(int sample_rate_hz, const std::string& model, const StreamOptions& options)
      : rate_hz(sample_rate_hz),
        checkpoint(read_checkpoint(find_checkpoint(model))),
        frame_stream(live_stages(checkpoint, model), checkpoint.head),
        decoder(decoder_of(checkpoint, options.onset_threshold, options.silence_threshold)) {
    if (rate_hz != kSampleRateHz) resampler.emplace(rate_hz, kSampleRateHz, kCqtNeededHz);
  }

  /// Frame by frame, so that a provisional pitch does not depend on the size of a block.
  void decode_frames() {
    for (const Frame& frame : frames) {
      decoder.push({&frame, 1}, notes);
      report_ends();
      if (started) continue;
      if (const auto note = decoder.open_note()) {
        events.push_back({NoteEvent::Kind::kStart, *note});
        started = true;
      }
    }
    frames.clear();
  }

  void report_ends() {
    for (const Note& note : notes) {
      if (!std::exchange(started, false)) events.push_back({NoteEvent::Kind::kStart, note});
      events.push_back({NoteEvent::Kind::kEnd, note});
    }
    notes.clear();
  }

  int rate_hz;
  Checkpoint checkpoint;
  FrameStream frame_stream;
  NoteDecoder decoder;
  std::optional<Resampler> resampler;
  std::vector<Frame> frames;
  std::vector<Note> notes;
  std::vector<NoteEvent> events;
  std::int64_t samples_taken = 0;
  bool started = false, finished = false;
};

Stream::Stream(int sample_rate_hz, const std::string& model, const StreamOptions& options) {
  try {
    check_rate(sample_rate_hz);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  state_ = std::make_unique<State>(sample_rate_hz, model, options);
}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

std::vector<NoteEvent> Stream::push(std::span<const float> samples) {
  State& state = *state_;
  if (state.finished) fail<UsageError>("the stream has finished; make a new one");
  check_block({samples, 1, state.rate_hz}, static_cast<double>(state.samples_taken) / state.rate_hz);
  state.samples_taken += std::ssize(samples);
  for (std::size_t first = 0; first < samples.size(); first += kBlockSamples) {
    const auto block = samples.subspan(first, std::min(kBlockSamples, samples.size() - first));
    state.frame_stream.push(state.resampler ? state.resampler->push(block) : block, state.frames);
    state.decode_frames();
  }
  return std::exchange(state.events, {});
}

std::vector<NoteEvent> Stream::finish() {
  State& state = *state_;
  if (std::exchange(state.finished, true)) return {};
  if (state.resampler) state.frame_stream.push(state.resampler->finish(), state.frames);
  state.frame_stream.finish(state.frames);
  state.decode_frames();
  state.decoder.finish(state.notes);
  state.report_ends();
  return std::exchange(state.events, {});
}

}  // namespace neume
