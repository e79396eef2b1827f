#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "audio/input_file.h"

namespace neume {

inline constexpr int kMaxChannels = 64;
/// Few enough that a block stays in the cache from its decoder to the reader's caller.
inline constexpr std::size_t kBlockSamples = 16384;

/// Interleaved samples. The format comes with each block, since it can change where two MP3s were joined.
struct AudioBlock {
  std::span<const float> samples;
  int channels = 1;
  int rate_hz = 0;
  bool from_integers = false;  ///< Then every sample is known to be finite.
};

/// One family of file formats. Errors give the cause, and leave the file's name to the caller.
class AudioDecoder {
 public:
  virtual ~AudioDecoder() = default;

  /// The next block, valid until the next call; empty at the end.
  virtual AudioBlock next() = 0;
  /// After the last block: why the audio ended before it should have, or nothing if it did not.
  virtual std::string shortfall() = 0;
  /// The length if the file gives it, and otherwise a guess.
  virtual double expected_s() const = 0;
  virtual bool compressed() const { return true; }
};

/// The decoder that the file's content calls for. `file` must outlive it.
std::unique_ptr<AudioDecoder> open_decoder(const InputFile& file);

/// Null if the file needs another decoder.
std::unique_ptr<AudioDecoder> open_sndfile(const InputFile& file);
/// Null if the file needs another decoder.
std::unique_ptr<AudioDecoder> open_mp3(const InputFile& file);
std::unique_ptr<AudioDecoder> open_ffmpeg(const InputFile& file);
/// Reads with `first`; if that gives up, ffmpeg goes on from the same sample, and judges whether the file is sound.
std::unique_ptr<AudioDecoder> relay_to_ffmpeg(const InputFile& file, std::unique_ptr<AudioDecoder> first);

/// The `shortfall` of a file that holds less than its header declares.
std::string cut_short_of(double declared_s);

}  // namespace neume
