#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <utility>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/installation.h"
#include "base/process.h"

namespace neume {
namespace {

/// ffmpeg gets the open file as its standard input, and may use no protocol but that one. So it never sees a name that
/// it could take for an option or an address, and a playlist cannot make it open anything else. It answers in Sun AU,
/// whose header is six numbers. Timestamps are made anew, since they may step back where two streams were joined.
std::vector<std::string> ffmpeg_command() {
  // clang-format off
  return {helper_program("ffmpeg"),
          "-nostdin", "-loglevel", "error", "-threads", "1", "-protocol_whitelist", "fd", "-i", "fd:", "-map", "0:a:0",
          "-map_metadata", "-1", "-c:a", "pcm_f32be", "-bsf:a", "setts=ts=N", "-f", "au", "pipe:1"};
  // clang-format on
}

/// A running ffmpeg.
class Ffmpeg {
 public:
  explicit Ffmpeg(const InputFile& input) {
    // Another thread's ffmpeg must not inherit this pipe, or the pipe would stay open.
    static std::mutex spawning;
    const std::scoped_lock lock(spawning);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail("cannot start ffmpeg: {}", std::generic_category().message(errno));
    output_ = {fdopen(ends[0], "rb"), std::fclose};
    const FileHandle far_end{fdopen(ends[1], "wb"), std::fclose};
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    lseek(input.descriptor(), 0, SEEK_SET);
    try {
      process_ = std::make_unique<Process>(ffmpeg_command(),
                                           Process::Streams{input.descriptor(), ends[1], fileno(log_.get())});
    } catch (const std::system_error& error) {
      fail("it is not WAV, FLAC, Ogg or MP3, and ffmpeg, which reads other formats, did not start: {}", error.what());
    }
  }

  /// Reads big-endian words, and returns how many there were.
  std::size_t read(std::span<std::uint32_t> words) {
    const std::size_t count = std::fread(words.data(), sizeof(words[0]), words.size(), output_.get());
    if constexpr (std::endian::native == std::endian::little) {
      for (std::uint32_t& w : words.first(count)) w = w << 24 | (w & 0xFF00) << 8 | (w >> 8 & 0xFF00) | w >> 24;
    }
    return count;
  }

  /// Waits for the end, and returns the first complaint, if any. ffmpeg exits with 0 from a file that is cut short.
  std::string complaint() {
    std::string failure = process_->wait();
    std::array<char, 256> line{};
    if (pread(fileno(log_.get()), line.data(), line.size() - 1, 0) <= 0) return failure;
    std::string_view text = line.data();
    // Drops prefixes such as "[mov,mp4 @ 0x55d0] ".
    while (text.starts_with('[') && text.contains("] ")) text.remove_prefix(text.find("] ") + 2);
    return std::string(text.substr(0, text.find_first_of("\r\n")));
  }

 private:
  FileHandle log_ = unnamed_file();
  FileHandle output_{nullptr, nullptr};
  std::unique_ptr<Process> process_;
};

class FfmpegDecoder : public AudioDecoder {
 public:
  explicit FfmpegDecoder(const InputFile& file) : ffmpeg_(file), bytes_(file.size()) {
    std::array<std::uint32_t, 6> header{};
    if (ffmpeg_.read(header) < header.size()) {
      const std::string complaint = ffmpeg_.complaint();
      if (complaint.contains("matches no streams")) fail("it holds no audio");
      fail("cannot decode: it is not audio, or it is cut short or damaged (ffmpeg: {})", complaint);
    }
    ffmpeg_.read(std::span(words_).first(std::min(header[1] / sizeof(header[0]) - header.size(), words_.size())));
    rate_hz_ = static_cast<int>(header[4]);
    channels_ = static_cast<int>(header[5]);
  }

  AudioBlock next() override {
    const std::size_t count = ffmpeg_.read(std::span(words_).first(kBlockSamples / channels_ * channels_));
    for (std::size_t i = 0; i < count; ++i) samples_[i] = std::bit_cast<float>(words_[i]);
    return {std::span(samples_).first(count / channels_ * channels_), channels_, rate_hz_};
  }

  std::string shortfall() override {
    const std::string complaint = ffmpeg_.complaint();
    return complaint.empty() ? "" : fmt::format("the file is cut short or damaged (ffmpeg: {})", complaint);
  }

  /// As if at 128 kbit/s.
  double expected_s() const override { return static_cast<double>(bytes_) / 16000; }

 private:
  Ffmpeg ffmpeg_;
  std::int64_t bytes_;
  int rate_hz_ = 0, channels_ = 0;
  std::array<std::uint32_t, kBlockSamples> words_;
  std::array<float, kBlockSamples> samples_;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_ffmpeg(const InputFile& file) { return std::make_unique<FfmpegDecoder>(file); }

}  // namespace neume
