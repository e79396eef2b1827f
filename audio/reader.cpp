#include "audio/reader.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "audio/checks.h"
#include "audio/containers.h"
#include "audio/decoder.h"
#include "audio/downmix.h"
#include "audio/replay.h"
#include "audio/resampler.h"
#include "base/failures.h"

namespace neume {
namespace {

class MemoryDecoder : public AudioDecoder {
 public:
  MemoryDecoder(std::span<const float> samples, int rate_hz, int channels)
      : rest_(samples),
        rate_hz_(rate_hz),
        channels_(channels),
        length_s_(static_cast<double>(samples.size()) / channels / rate_hz) {}

  AudioBlock next() override {
    const auto block = rest_.first(std::min(rest_.size(), kBlockSamples / channels_ * channels_));
    rest_ = rest_.subspan(block.size());
    return {block, channels_, rate_hz_};
  }
  std::string shortfall() override { return {}; }
  double expected_s() const override { return length_s_; }
  bool compressed() const override { return false; }

 private:
  std::span<const float> rest_;
  int rate_hz_, channels_;
  double length_s_;
};

}  // namespace

/// One reading of a recording: decode, check, downmix, resample.
class AudioPass {
 public:
  /// `file` is null for samples in memory.
  AudioPass(std::unique_ptr<AudioDecoder> decoder, const InputFile* file, const ReadOptions& options)
      : decoder_(std::move(decoder)), file_(file), options_(options), downmix_(options.channel) {}

  std::size_t read(std::span<float> samples) {
    std::size_t count = 0;
    while (count < samples.size() && (!ready_.empty() || !ended_)) {
      if (ready_.empty()) ready_ = produce();
      const std::size_t step = std::min(ready_.size(), samples.size() - count);
      std::copy_n(ready_.data(), step, samples.data() + count);
      ready_ = ready_.subspan(step);
      count += step;
    }
    return count;
  }

  double expected_s() const { return decoder_->expected_s(); }
  bool costly() const { return decoder_->compressed() || resampler_.has_value(); }

 private:
  /// Some more samples, or none yet.
  std::span<const float> produce() {
    if (!block_) block_ = decoder_->next();
    if (resampler_ && !drained_ && (block_->samples.empty() || block_->rate_hz != resampler_->from_hz())) {
      drained_ = true;
      return resampler_->finish();
    }
    if (std::exchange(drained_, false)) resampler_.reset();
    const AudioBlock block = *std::exchange(block_, std::nullopt);
    check_block(block, decoded_s_);
    if (block.samples.empty()) {
      ended_ = true;
      const std::string shortfall =
          file_ != nullptr && stops_early(*file_) ? "the file is cut short" : decoder_->shortfall();
      if (!shortfall.empty()) fail("the audio ends at {:.2f} s, but {}", decoded_s_, shortfall);
      return {};
    }
    const auto mono = downmix_(block);
    decoded_s_ += static_cast<double>(mono.size()) / block.rate_hz;
    if (block.rate_hz == options_.sample_rate_hz) return mono;
    if (!resampler_) resampler_.emplace(block.rate_hz, options_.sample_rate_hz, options_.needed_hz);
    return resampler_->push(mono);
  }

  std::unique_ptr<AudioDecoder> decoder_;
  const InputFile* file_;
  ReadOptions options_;
  Downmix downmix_;
  std::optional<Resampler> resampler_;
  std::optional<AudioBlock> block_;  ///< Decoded, and waiting for the last rate's resampler to drain.
  std::span<const float> ready_;
  double decoded_s_ = 0;
  bool drained_ = false, ended_ = false;
};

struct AudioReader::State {
  std::string name;
  ReadOptions options;
  std::optional<InputFile> file;
  std::function<std::unique_ptr<AudioDecoder>()> open;
  std::optional<AudioPass> pass;
  SampleSource source;  ///< The pass, filtered.
  Replay replay;
};

AudioReader::AudioReader(const std::filesystem::path& path, const ReadOptions& options)
    : state_(std::make_unique<State>(path == "-" ? "standard input" : path.string(), options)) {
  naming(name(), [&] { state_->file.emplace(path); });
  state_->open = [&file = *state_->file] { return open_decoder(file); };
  rewind();
}

AudioReader::AudioReader(std::span<const float> samples, int sample_rate_hz, const ReadOptions& options, int channels)
    : state_(std::make_unique<State>("samples in memory", options)) {
  naming(name(), [&] {
    check_block({{}, channels, sample_rate_hz}, 0);
    if (channels < 1 || samples.size() % channels != 0) {
      fail("{} samples do not divide into {} channels", samples.size(), channels);
    }
  });
  state_->open = [=] { return std::make_unique<MemoryDecoder>(samples, sample_rate_hz, channels); };
  rewind();
}

AudioReader::~AudioReader() = default;

std::size_t AudioReader::read(std::span<float> samples) {
  return naming(name(), [&] {
    const std::size_t replayed = state_->replay.read(samples);
    const auto fresh = samples.subspan(replayed, state_->source(samples.subspan(replayed)));
    const bool costly = state_->pass->costly() || state_->options.filter;
    if (!state_->options.will_rewind || !costly) state_->replay.abandon();
    state_->replay.keep(fresh);
    return replayed + fresh.size();
  });
}

void AudioReader::rewind() {
  check_rate(state_->options.sample_rate_hz);
  if (state_->replay.rewind()) return;
  state_->pass.reset();
  naming(name(),
         [&] { state_->pass.emplace(state_->open(), state_->file ? &*state_->file : nullptr, state_->options); });
  state_->source = std::bind_front(&AudioPass::read, &*state_->pass);
  if (state_->options.filter) state_->source = state_->options.filter(state_->source);
}

double AudioReader::expected_s() const { return state_->pass->expected_s(); }

const std::string& AudioReader::name() const { return state_->name; }

std::vector<float> read_audio(const std::filesystem::path& path, const ReadOptions& options) {
  constexpr double kMaxReservedS = 1200;  // A header can claim any length.
  AudioReader reader(path, options);
  std::vector<float> samples;
  samples.reserve(static_cast<std::size_t>(std::min(reader.expected_s(), kMaxReservedS) * options.sample_rate_hz) +
                  kBlockSamples + 1);
  for (std::size_t count = kBlockSamples; count == kBlockSamples;) {
    const std::size_t size = samples.size();
    samples.resize(size + kBlockSamples);
    count = reader.read(std::span(samples).subspan(size));
    samples.resize(size + count);
  }
  return samples;
}

}  // namespace neume
