#include "audio/decoder.h"

#include "base/error.h"

namespace neume {

std::unique_ptr<AudioDecoder> open_decoder(const InputFile& file) {
  if (file.size() == 0) fail("the file is empty");
  if (auto decoder = open_sndfile(file)) return decoder;
  if (auto decoder = open_mp3(file)) return decoder;
  return open_ffmpeg(file);
}

std::string cut_short_of(double declared_s) {
  return fmt::format("its header declares {:.2f} s, so the file is cut short or damaged", declared_s);
}

}  // namespace neume
