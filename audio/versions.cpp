#include "audio/versions.h"

#include <fmt/format.h>
#include <mpg123.h>
#include <sndfile.h>
#include <soxr.h>

namespace neume {

std::string audio_library_versions() {
  return fmt::format("{}, libmpg123-{}, {}", sf_version_string(), mpg123_distversion(nullptr, nullptr, nullptr),
                     soxr_version());
}

}  // namespace neume
