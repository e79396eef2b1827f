#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

#include "audio/containers.h"
#include "audio/decoder.h"

namespace neume {
namespace {

/// libsndfile, shown a file as `length` bytes from `start`.
class Sound {
 public:
  Sound(const InputFile& file, std::int64_t start, std::int64_t length, const SF_INFO& raw_format = {})
      : info(raw_format), file_(file), start_(start), length_(length) {
    SF_VIRTUAL_IO calls{.get_filelen = [](void* self) { return static_cast<Sound*>(self)->length_; },
                        .seek = &Sound::seek,
                        .read = &Sound::read,
                        .tell = [](void* self) { return static_cast<Sound*>(self)->position_; }};
    // Opening writes to libsndfile's global error state.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    handle = sf_open_virtual(&calls, SFM_READ, &info, this);
  }
  Sound(const Sound&) = delete;
  Sound& operator=(const Sound&) = delete;
  ~Sound() {
    if (handle != nullptr) sf_close(handle);
  }

  int container() const { return info.format & SF_FORMAT_TYPEMASK; }
  int encoding() const { return info.format & SF_FORMAT_SUBMASK; }
  /// Just after opening an uncompressed file, where its samples start.
  std::int64_t position() const { return position_; }

  SF_INFO info;
  SNDFILE* handle = nullptr;

 private:
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    Sound& sound = *static_cast<Sound*>(self);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? sound.position_ : sound.length_;
    return sound.position_ = offset;
  }

  static sf_count_t read(void* bytes, sf_count_t count, void* self) {
    Sound& sound = *static_cast<Sound*>(self);
    const std::span to(static_cast<char*>(bytes), count);
    const sf_count_t found = std::max<sf_count_t>(0, sound.file_.read(sound.start_ + sound.position_, to));
    sound.position_ += found;
    return found;
  }

  const InputFile& file_;
  sf_count_t start_, length_, position_ = 0;
};

class SndfileDecoder : public AudioDecoder {
 public:
  /// `declared_frames` is 0 if the file does not say.
  SndfileDecoder(std::unique_ptr<Sound> sound, std::int64_t declared_frames)
      : sound_(std::move(sound)), declared_frames_(declared_frames) {}

  AudioBlock next() override {
    const SF_INFO& info = sound_->info;
    const bool shorts = sound_->encoding() == SF_FORMAT_PCM_16;
    const auto wanted = static_cast<sf_count_t>(kBlockSamples / info.channels);
    sf_count_t frames = 0;
    if (!stopped_) frames = shorts ? read_shorts(wanted) : sf_readf_float(sound_->handle, floats_.data(), wanted);
    if (!stopped_ && sf_error(sound_->handle) != SF_ERR_NO_ERROR) {
      stopped_ = true;
      damage_ = std::string("the file is cut short or damaged: ") + sf_strerror(sound_->handle);
    }
    frames_ += frames;
    return {std::span(floats_).first(frames * info.channels), info.channels, info.samplerate, shorts};
  }

  std::string shortfall() override {
    if (frames_ < declared_frames_) return cut_short_of(seconds(declared_frames_));
    // Bytes that follow all of the declared audio, such as a tag, are no damage.
    return declared_frames_ > 0 ? "" : damage_;
  }

  double expected_s() const override { return sound_->info.frames < kEndlessBytes ? seconds(sound_->info.frames) : 0; }
  bool compressed() const override {
    return sound_->container() == SF_FORMAT_FLAC || sound_->container() == SF_FORMAT_OGG;
  }

 private:
  double seconds(std::int64_t frames) const { return static_cast<double>(frames) / sound_->info.samplerate; }

  /// libsndfile reads shorts in one call, but converts them to floats a few kilobytes a call.
  sf_count_t read_shorts(sf_count_t wanted) {
    const sf_count_t frames = sf_readf_short(sound_->handle, shorts_.data(), wanted);
    const sf_count_t count = frames * sound_->info.channels;
#pragma omp simd
    for (sf_count_t i = 0; i < count; ++i) floats_[i] = static_cast<float>(shorts_[i]) * (1.0F / 32768);
    return frames;
  }

  std::unique_ptr<Sound> sound_;
  std::int64_t declared_frames_, frames_ = 0;
  std::string damage_;
  bool stopped_ = false;
  std::array<short, kBlockSamples> shorts_;
  std::array<float, kBlockSamples> floats_;
};

std::unique_ptr<AudioDecoder> open_uncompressed(const InputFile& file, std::unique_ptr<Sound> sound) {
  const bool wav = sound->container() == SF_FORMAT_WAV || sound->container() == SF_FORMAT_WAVEX;
  if (const std::int64_t start = sound->position(); wav && wav_lacks_length(file, start)) {
    const SF_INFO raw{.samplerate = sound->info.samplerate,
                      .channels = sound->info.channels,
                      .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | sound->encoding()};
    sound = std::make_unique<Sound>(file, start, file.size() - start, raw);
    if (sound->handle == nullptr) return nullptr;
    return std::make_unique<SndfileDecoder>(std::move(sound), 0);
  }
  // libsndfile quietly trims the header's length to the file's. Told that the file is endless, it gives the header's.
  const Sound untrimmed(file, 0, kEndlessBytes);
  const bool declares =
      untrimmed.handle != nullptr && untrimmed.info.frames * untrimmed.info.channels < kEndlessBytes / 16;
  const std::int64_t frames = declares ? untrimmed.info.frames : sound->info.frames;
  return std::make_unique<SndfileDecoder>(std::move(sound), frames);
}

}  // namespace

std::unique_ptr<AudioDecoder> open_sndfile(const InputFile& file) {
  constexpr std::array kSignatures{"RIFF", "RIFX", "RF64", "riff", "FORM", "caff", ".snd", "fLaC", "OggS"};
  if (!std::ranges::contains(kSignatures, file.peek(0, 4))) return nullptr;
  auto sound = std::make_unique<Sound>(file, 0, file.size());
  if (sound->handle == nullptr || sound->encoding() == SF_FORMAT_MPEG_LAYER_III) return nullptr;
  if (sound->container() == SF_FORMAT_OGG) {
    // libsndfile would stop where the second stream starts.
    if (has_many_ogg_streams(file)) return nullptr;
    // It also gives up on Opus whose timestamps stray a little from its samples, as some that ffmpeg writes do.
    return relay_to_ffmpeg(file, std::make_unique<SndfileDecoder>(std::move(sound), 0));
  }
  if (sound->container() != SF_FORMAT_FLAC) return open_uncompressed(file, std::move(sound));
  const std::int64_t frames = sound->info.frames < kEndlessBytes ? sound->info.frames : 0;
  return std::make_unique<SndfileDecoder>(std::move(sound), frames);
}

}  // namespace neume
