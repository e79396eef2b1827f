#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "base/files.h"
#include "base/grid.h"

struct sf_private_tag;

namespace neume {

/// Writes a mono float WAV file in blocks; past 4 GiB it becomes RF64. The file appears at `commit()`, or not at all.
class AudioWriter {
 public:
  explicit AudioWriter(const std::filesystem::path& path, int sample_rate_hz = kSampleRateHz);

  void write(std::span<const float> samples);
  void commit();

 private:
  std::filesystem::path path_;
  WholeFile file_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> sound_;
};

/// A whole recording.
void write_audio(const std::filesystem::path& path, std::span<const float> samples, int sample_rate_hz = kSampleRateHz);

}  // namespace neume
