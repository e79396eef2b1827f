#include "audio/writer.h"

#include <sndfile.h>

#include <cstdio>
#include <vector>

#include "base/error.h"

namespace neume {
namespace {

int sndfile_format(AudioFormat format) {
  if (format == AudioFormat::kMp3) return SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III;
  return format == AudioFormat::kFlac ? SF_FORMAT_FLAC | SF_FORMAT_PCM_16 : SF_FORMAT_RF64 | SF_FORMAT_FLOAT;
}

}  // namespace

AudioWriter::AudioWriter(const std::filesystem::path& path, int sample_rate_hz, int channels, AudioFormat format)
    : path_(path), file_(path), sound_(nullptr, sf_close) {
  SF_INFO info{.samplerate = sample_rate_hz, .channels = channels, .format = sndfile_format(format)};
  sound_.reset(sf_open(file_.temporary().c_str(), SFM_WRITE, &info));
  if (!sound_) fail("{}: cannot write: {}", path_.string(), sf_strerror(nullptr));
  sf_command(sound_.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
}

void AudioWriter::write(std::span<const float> samples) {
  if (sf_write_float(sound_.get(), samples.data(), std::ssize(samples)) != std::ssize(samples)) {
    fail("{}: cannot write: {}", path_.string(), sf_strerror(sound_.get()));
  }
}

void AudioWriter::commit() {
  if (const int error = sf_close(sound_.release()))
    fail("{}: cannot write: {}", path_.string(), sf_error_number(error));
  file_.commit();
}

void write_audio(const std::filesystem::path& path, std::span<const float> samples, int sample_rate_hz) {
  AudioWriter writer(path, sample_rate_hz);
  writer.write(samples);
  writer.commit();
}

std::string encode_mp3(const SampleSource& source, int sample_rate_hz) {
  const std::string place = "a temporary MP3 file";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) fail_to_write(place);
  SF_INFO info{.samplerate = sample_rate_hz, .channels = 1, .format = sndfile_format(AudioFormat::kMp3)};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound(sf_open_fd(fileno(file.get()), SFM_WRITE, &info, SF_FALSE),
                                                    sf_close);
  if (!sound) fail("cannot encode MP3: {}", sf_strerror(nullptr));
  double compression = 0.6;  // About 40 kbit/s at 22 kHz.
  sf_command(sound.get(), SFC_SET_COMPRESSION_LEVEL, &compression, sizeof compression);
  std::vector<float> block(1 << 14);
  while (const auto count = static_cast<sf_count_t>(source(block))) {
    if (sf_write_float(sound.get(), block.data(), count) != count) fail_to_write(place);
  }
  if (sf_close(sound.release()) != 0 || std::fseek(file.get(), 0, SEEK_END) != 0) fail_to_write(place);
  std::string bytes(std::ftell(file.get()), '\0');
  if (std::fseek(file.get(), 0, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) {
    fail_to_write(place);
  }
  return bytes;
}

}  // namespace neume
