#include "audio/writer.h"

#include <sndfile.h>

#include "base/error.h"

namespace neume {

AudioWriter::AudioWriter(const std::filesystem::path& path, int sample_rate_hz)
    : path_(path), file_(path), sound_(nullptr, sf_close) {
  SF_INFO info{.samplerate = sample_rate_hz, .channels = 1, .format = SF_FORMAT_RF64 | SF_FORMAT_FLOAT};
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

}  // namespace neume
