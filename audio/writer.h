#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "audio/sample_source.h"
#include "base/files.h"
#include "base/grid.h"

struct sf_private_tag;

namespace neume {

enum class AudioFormat {
  kWav,   ///< Float. Past 4 GiB it becomes RF64.
  kFlac,  ///< 16 bits.
  kMp3,
};

/// Writes an audio file in blocks, with the channels interleaved. The file appears at `commit()`, or not at all.
class AudioWriter {
 public:
  explicit AudioWriter(const std::filesystem::path& path, int sample_rate_hz = kSampleRateHz, int channels = 1,
                       AudioFormat format = AudioFormat::kWav);

  void write(std::span<const float> samples);
  void commit();

 private:
  std::filesystem::path path_;
  WholeFile file_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> sound_;
};

/// A whole recording.
void write_audio(const std::filesystem::path& path, std::span<const float> samples, int sample_rate_hz = kSampleRateHz);

/// The bytes of a small mono MP3 file. It records the encoder's delay, which players then take off.
std::string encode_mp3(const SampleSource& source, int sample_rate_hz);

}  // namespace neume
