#include "infer/frame_finder.h"

#include <utility>

#include "infer/collector.h"
#include "infer/engines.h"
#include "infer/separator.h"
#include "infer/unvoiced.h"

namespace neume {
namespace {

/// Both shipped architectures do about this much arithmetic for each weight and frame.
constexpr double kFlopPerWeight = 15;

float threshold(const std::optional<double>& given, float usual, const char* name) {
  if (given && !(*given >= 0 && *given <= 1)) fail<UsageError>("the {} threshold is {}; use 0 to 1", name, *given);
  return given ? static_cast<float>(*given) : usual;
}

/// Turns a network's outputs into frames on their way to another sink.
class HeadSink : public Sink<float> {
 public:
  HeadSink(Head head, std::unique_ptr<Sink<Frame>> next) : head_(head), next_(std::move(next)) {}

  void announce_powers(std::span<const float> powers) override { powers_ = powers; }
  void push(std::span<const float> outputs) override {
    frames_.resize(outputs.size() / output_count(head_));
    read_frames(head_, outputs, frames_);
    for (std::size_t i = 0; i < powers_.size(); ++i) frames_[i].power = powers_[i];
    next_->push(frames_);
  }
  void finish() override { next_->finish(); }

 private:
  Head head_;
  std::unique_ptr<Sink<Frame>> next_;
  std::span<const float> powers_;
  std::vector<Frame> frames_;
};

}  // namespace

Stages stages_of(const Checkpoint& checkpoint, const RunOptions& options) {
  if (checkpoint.architecture == kSeparator) {
    fail<UsageError>("the model is a separator, and cannot transcribe; it is for neume separate and --separate");
  }
  if (checkpoint.architecture == kUnvoiced) {
    fail<UsageError>("the model finds unvoiced frames, and cannot transcribe; it is for neume labels adjust");
  }
  if (options.engine == Engine::kFused && !has_fused_engine(checkpoint)) {
    fail<UsageError>("{} has no fused engine; use the engine torch", checkpoint.architecture);
  }
  const bool fused = options.engine != Engine::kTorch && has_fused_engine(checkpoint);
  Stages stages{.level = checkpoint.level, .model_outputs = output_count(checkpoint.head)};
  if (!fused) stages.repays_gpu_s = kRepaysTorchGpuS;
  stages.make_model = [&checkpoint, fused, fp32 = options.force_fp32](const Device& device, std::size_t max_rows) {
    return (fused ? make_fused_model : make_torch_model)(checkpoint, {device, fp32, max_rows});
  };
  for (const auto& [name, array] : checkpoint.weights) {
    stages.model_flop += kFlopPerWeight * static_cast<double>(array.values.size());
  }
  return stages;
}

DecoderOptions decoder_of(const Checkpoint& checkpoint, std::optional<double> onset_threshold,
                          std::optional<double> silence_threshold) {
  DecoderOptions options = checkpoint.decoder;
  options.onset_threshold = threshold(onset_threshold, options.onset_threshold, "onset");
  options.silence_threshold = threshold(silence_threshold, options.silence_threshold, "silence");
  return options;
}

FrameFinder::FrameFinder(Checkpoint checkpoint, const RunOptions& options)
    : checkpoint_(std::move(checkpoint)),
      pipeline_(stages_of(checkpoint_, options), parse_device(options.device), options.threads) {}

void FrameFinder::run(const Job& job, const SinkFactory<Frame>& make_sink) {
  pipeline_.run(job, [&](std::size_t index) { return std::make_unique<HeadSink>(checkpoint_.head, make_sink(index)); });
}

std::vector<std::vector<Frame>> FrameFinder::frames(const Job& job) {
  std::vector<std::vector<Frame>> results(job.sources.size());
  run(job, [&](std::size_t index) { return std::make_unique<Collector<Frame>>(results[index]); });
  return results;
}

}  // namespace neume
