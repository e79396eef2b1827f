#include "infer/chunker.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace neume {
namespace {

/// Keeps the gain of digital silence finite.
constexpr float kLeastPeak = 1e-20F;

float peak_of(std::span<const float> samples) {
  const float* values = samples.data();
  float peak = 0;
#pragma omp simd reduction(max : peak)
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const float magnitude = std::abs(values[i]);
    peak = magnitude > peak ? magnitude : peak;
  }
  return peak;
}

}  // namespace

float frame_power(std::span<const float> samples) {
  const float* values = samples.data();
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < kHopSamples; ++i) sum += values[i] * values[i];
  return sum / kHopSamples;
}

Chunker::Chunker(AudioReader& reader, FrameRange wanted, Halo halo, bool by_peak)
    : reader_(reader), rest_(wanted), halo_(halo) {
  if (by_peak) {
    read_to(wanted.begin * kHopSamples, false);
    gain_ = 1 / std::max(kLeastPeak, read_to(wanted.end * kHopSamples, true));
    reader_.rewind();
    samples_read_ = 0;
    frames_ = kEndlessFrames;
  }
  const std::int64_t first_sample = (wanted.begin - halo.before) * kHopSamples;
  read_to(first_sample, false);
  overlap_.resize(std::max<std::int64_t>(0, -first_sample));
}

Chunk Chunker::cut(Tape& tape, std::int64_t most_frames) {
  const std::int64_t room = std::min({rest_.size(), most_frames, tape.room() - halo_.total()});
  const auto samples = tape.samples(tape.rows(), room + halo_.total());
  std::ranges::copy(overlap_, samples.begin());
  const auto fresh = samples.subspan(overlap_.size());
  const std::int64_t read_before = samples_read_;
  read(fresh);
  if (rest_.begin >= frames_) {
    fail("{}: the audio ends at {:.2f} s, before the start that was asked for", reader_.name(),
         static_cast<double>(samples_read_) / kSampleRateHz);
  }
  rest_.end = std::min(rest_.end, frames_);
  Chunk chunk{.frames = {rest_.begin, rest_.begin + std::min(room, rest_.size())},
              .first_row = tape.rows() + halo_.before,
              .last = room >= rest_.size()};

  const std::int64_t rows = chunk.frames.size() + halo_.total();
  const auto used = samples.first(rows * kHopSamples);
  std::ranges::fill(used.subspan(overlap_.size() + samples_read_ - read_before), 0.0F);
  std::int64_t frame = chunk.frames.begin - halo_.before;
  for (float& gain : tape.gains(tape.rows(), rows)) {
    gain = frame >= 0 && frame < frames_ ? gain_ : 0;
    ++frame;
  }
  tape.extend(rows);
  for (std::int64_t i = 0; i < chunk.frames.size(); ++i) {
    chunk.powers.push_back(frame_power(used.subspan((halo_.before + i) * kHopSamples - kHopSamples / 2)));
  }

  rest_.begin = chunk.frames.end;
  if (!chunk.last) overlap_.assign(used.end() - halo_.total() * kHopSamples, used.end());
  return chunk;
}

void Chunker::read(std::span<float> samples) {
  const std::size_t count = reader_.read(samples);
  samples_read_ += static_cast<std::int64_t>(count);
  if (count < samples.size()) frames_ = static_cast<std::int64_t>(frame_count(samples_read_));
}

/// Reads up to `sample` or the end, and keeps nothing but the peak.
float Chunker::read_to(std::int64_t sample, bool find_peak) {
  constexpr std::int64_t kBlockSamples = 1 << 15;
  std::vector<float> block;
  float peak = 0;
  while (samples_read_ < sample && frames_ == kEndlessFrames) {
    const std::int64_t read_before = samples_read_;
    block.resize(std::min(kBlockSamples, sample - samples_read_));
    read(block);
    if (find_peak) peak = std::max(peak, peak_of(std::span(block).first(samples_read_ - read_before)));
  }
  return peak;
}

}  // namespace neume
