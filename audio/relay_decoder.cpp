#include <algorithm>
#include <cmath>

#include "audio/decoder.h"

namespace neume {
namespace {

class RelayDecoder : public AudioDecoder {
 public:
  RelayDecoder(const InputFile& file, std::unique_ptr<AudioDecoder> first)
      : file_(file), expected_s_(first->expected_s()), decoder_(std::move(first)) {}

  AudioBlock next() override {
    AudioBlock block = decoder_->next();
    if (relayed_) return block;
    decoded_s_ += static_cast<double>(block.samples.size()) / block.channels / block.rate_hz;
    if (!block.samples.empty() || decoder_->shortfall().empty()) return block;

    relayed_ = true;
    decoder_ = open_ffmpeg(file_);
    block = decoder_->next();
    auto repeated = static_cast<std::size_t>(std::llround(decoded_s_ * block.rate_hz)) * block.channels;
    for (; !block.samples.empty() && repeated >= block.samples.size(); block = decoder_->next()) {
      repeated -= block.samples.size();
    }
    block.samples = block.samples.subspan(std::min(repeated, block.samples.size()));
    return block;
  }

  std::string shortfall() override { return decoder_->shortfall(); }
  double expected_s() const override { return expected_s_; }

 private:
  const InputFile& file_;
  double expected_s_, decoded_s_ = 0;
  std::unique_ptr<AudioDecoder> decoder_;
  bool relayed_ = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> relay_to_ffmpeg(const InputFile& file, std::unique_ptr<AudioDecoder> first) {
  return std::make_unique<RelayDecoder>(file, std::move(first));
}

}  // namespace neume
