#include "infer/recording.h"

#include <algorithm>
#include <utility>

namespace neume {

Recording::Recording(const Job& job, std::size_t index, bool by_peak)
    : job_(job), index_(index), by_peak_(by_peak), next_frame_(job.frames.begin) {}

std::int64_t Recording::open() {
  if (reader_) return expected_frames_;
  const AudioSource& source = job_.sources[index_];
  const ReadOptions options{
      .channel = job_.channel, .needed_hz = kCqtNeededHz, .will_rewind = by_peak_, .filter = job_.filter};
  reader_ = source.in_memory
                ? std::make_unique<AudioReader>(source.samples, source.sample_rate_hz, options, source.channels)
                : std::make_unique<AudioReader>(source.path, options);
  const auto frames = static_cast<std::int64_t>(std::min<double>(reader_->expected_s() / kFrameS + 2, kEndlessFrames));
  expected_frames_ = std::max<std::int64_t>(1, std::min(frames, job_.frames.end) - job_.frames.begin);
  return expected_frames_;
}

Chunk Recording::cut(Tape& tape, const Halo& halo, int sharers) {
  open();
  if (!chunker_) chunker_.emplace(*reader_, job_.frames, halo, by_peak_);
  const std::int64_t most = next_chunk_frames(frames_cut_, expected_frames_, tape.room() - halo.total(), sharers);
  Chunk chunk = chunker_->cut(tape, most);
  frames_cut_ += chunk.frames.size();
  if (chunk.last) {
    // A tape of short clips must not keep a file open for each.
    chunker_.reset();
    reader_.reset();
  }
  return chunk;
}

double Recording::deliver(const Chunk& chunk, std::span<const float> outputs, const SinkFactory<float>& make_sink) {
  const std::scoped_lock lock(mutex_);
  if (abandoned_) return 0;
  if (chunk.frames.begin != next_frame_) {
    early_.emplace(chunk.frames.begin, Early{chunk, {outputs.begin(), outputs.end()}});
    return 0;
  }
  const double done_before = fraction_done();
  if (!sink_) sink_ = make_sink(index_);
  push(chunk, outputs);
  while (const auto next = early_.extract(next_frame_)) push(next.mapped().chunk, next.mapped().outputs);
  return fraction_done() - done_before;
}

void Recording::push(const Chunk& chunk, std::span<const float> outputs) {
  sink_->announce_powers(chunk.powers);
  sink_->push(outputs);
  next_frame_ = chunk.frames.end;
  if (!chunk.last) return;
  sink_->finish();
  sink_.reset();
  finished_ = true;
}

double Recording::fraction_done() const {
  const auto frames = static_cast<double>(next_frame_ - job_.frames.begin);
  return finished_ ? 1 : std::min(0.99, frames / static_cast<double>(expected_frames_));
}

std::optional<double> Recording::abandon() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(abandoned_, true)) return std::nullopt;
  sink_.reset();
  early_.clear();
  return 1 - fraction_done();
}

bool Recording::abandoned() {
  const std::scoped_lock lock(mutex_);
  return abandoned_;
}

}  // namespace neume
