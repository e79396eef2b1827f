#pragma once

#include "audio/input_file.h"

/// What a container's framing tells, and its decoder does not.
namespace neume {

/// Whether an Ogg, MP4 or Wave64 file stops inside a part that declares its size.
bool stops_early(const InputFile& file);

/// Whether an Ogg file holds a second stream, after the first or beside it.
bool has_many_ogg_streams(const InputFile& file);

/// Whether the header of a WAV file whose samples begin at `data_start` gives a stand-in for their length. Programs
/// that write to a pipe, or that crash, leave zero, or about 2 or 4 GiB.
bool wav_lacks_length(const InputFile& file, std::int64_t data_start);

/// Far more bytes than any recording has. A larger size in a header means that the size was not known.
inline constexpr std::int64_t kEndlessBytes = std::int64_t{1} << 40;

}  // namespace neume
