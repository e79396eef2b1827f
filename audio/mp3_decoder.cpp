#include <mpg123.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "audio/decoder.h"
#include "base/error.h"

namespace neume {
namespace {

/// The offset of the first byte after any ID3v2 tags, which may hold megabytes of pictures, and their padding.
std::int64_t skip_tags(const InputFile& file) {
  constexpr std::size_t kHeaderBytes = 10;
  std::int64_t offset = 0;
  for (std::string tag; (tag = file.peek(offset, kHeaderBytes)).size() == kHeaderBytes && tag.starts_with("ID3");) {
    std::int64_t size = 0;
    for (const char byte : tag.substr(6)) size = size << 7 | (byte & 0x7F);
    const bool footer = (tag[5] & 0x10) != 0;
    offset += size + static_cast<std::int64_t>(footer ? 2 * kHeaderBytes : kHeaderBytes);
  }
  const std::size_t padding = file.peek(offset, 4096).find_first_not_of('\0');
  return padding == std::string::npos ? offset : offset + static_cast<std::int64_t>(padding);
}

/// Whether a frame of layer II or III starts here. AAC has the same sync bits, and layer 0.
bool at_frame(const InputFile& file, std::int64_t offset) {
  const std::string header = file.peek(offset, 3);
  if (header.size() < 3 || header[0] != '\xFF' || (header[1] & 0xE0) != 0xE0) return false;
  const int layer = header[1] >> 1 & 3;
  return (layer == 1 || layer == 2) && (header[2] & 0xF0) != 0xF0 && (header[2] & 0x0C) != 0x0C;
}

class Mp3Decoder : public AudioDecoder {
 public:
  Mp3Decoder(const InputFile& file, std::int64_t start) : file_(file), position_(start) {
    if (!handle_) fail("cannot start the MP3 decoder");
    // Not looking at the end of the file keeps a length that is declared apart from one that is guessed.
    check(mpg123_param(handle_.get(), MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_NO_PEEK_END, 0));
    check(mpg123_param(handle_.get(), MPG123_RESYNC_LIMIT, -1, 0));
    check(mpg123_reader64(handle_.get(), &Mp3Decoder::read, nullptr, nullptr));
    check(mpg123_open_handle(handle_.get(), this));
    if (!update_format()) fail("cannot decode: it starts like an MP3, but holds no whole frame");
    declared_s_ = static_cast<double>(std::max<std::int64_t>(0, mpg123_length64(handle_.get()))) / rate_hz_;
    mpg123_frameinfo frame{};
    mpg123_info(handle_.get(), &frame);
    const int kilobits = frame.vbr == MPG123_CBR && frame.bitrate > 0 ? frame.bitrate : 128;
    guessed_s_ = static_cast<double>(file.size() - start) / (125.0 * kilobits);
  }

  AudioBlock next() override {
    std::size_t bytes = 0;
    while (bytes == 0 && (status_ == MPG123_OK || status_ == MPG123_NEW_FORMAT)) {
      if (status_ == MPG123_NEW_FORMAT) update_format();
      status_ = mpg123_read(handle_.get(), samples_.data(), sizeof(samples_), &bytes);
    }
    const std::size_t count = bytes / sizeof(float);
    decoded_s_ += static_cast<double>(count) / channels_ / rate_hz_;
    return {std::span(samples_).first(count), channels_, rate_hz_};
  }

  std::string shortfall() override {
    // Encoders disagree on whether the count includes the frame that holds it.
    if (decoded_s_ < declared_s_ - 2 * 1152.0 / rate_hz_) return cut_short_of(declared_s_);
    // Without a declared length, half a frame at the end is how any recorded stream stops.
    if (status_ == MPG123_ERR && position_ < file_.size()) return mpg123_strerror(handle_.get());
    return {};
  }

  double expected_s() const override { return declared_s_ > 0 ? declared_s_ : guessed_s_; }

 private:
  /// libmpg123 asks for a header and then a frame, which is too little for a system call.
  static int read(void* self, void* bytes, std::size_t count, std::size_t* found) {
    Mp3Decoder& decoder = *static_cast<Mp3Decoder*>(self);
    if (decoder.unread_.empty()) {
      const std::int64_t filled = decoder.file_.read(decoder.position_, decoder.bytes_);
      if (filled < 0) return -1;
      decoder.unread_ = std::span(decoder.bytes_).first(filled);
    }
    *found = std::min(count, decoder.unread_.size());
    std::copy_n(decoder.unread_.begin(), *found, static_cast<char*>(bytes));
    decoder.unread_ = decoder.unread_.subspan(*found);
    decoder.position_ += static_cast<std::int64_t>(*found);
    return 0;
  }

  void check(int status) const {
    if (status != MPG123_OK) fail("cannot decode: {}", mpg123_strerror(handle_.get()));
  }

  bool update_format() {
    long rate_hz = 0;
    int encoding = 0;
    if (mpg123_getformat(handle_.get(), &rate_hz, &channels_, &encoding) != MPG123_OK) return false;
    rate_hz_ = static_cast<int>(rate_hz);
    return true;
  }

  const InputFile& file_;
  std::int64_t position_;
  std::array<char, 1 << 16> bytes_;
  std::span<const char> unread_;
  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> handle_{mpg123_new(nullptr, nullptr), mpg123_delete};
  int status_ = MPG123_OK, rate_hz_ = 0, channels_ = 0;
  double declared_s_ = 0, guessed_s_ = 0, decoded_s_ = 0;
  std::array<float, kBlockSamples> samples_;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_mp3(const InputFile& file) {
  const std::int64_t start = skip_tags(file);
  if (!at_frame(file, start)) return nullptr;
  return std::make_unique<Mp3Decoder>(file, start);
}

}  // namespace neume
