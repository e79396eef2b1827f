#pragma once

#include <string>

namespace neume {

/// The decoding and resampling libraries in use, with their versions.
std::string audio_library_versions();

}  // namespace neume
