#pragma once

#include <filesystem>
#include <vector>

namespace neume {

/// Whether the name ends as audio and video files do, in either case.
bool has_audio_extension(const std::filesystem::path& path);

/// A recording's length from its size and extension, without opening it: good enough to choose a device.
double guess_length_s(const std::filesystem::path& path);

/// The recordings in `folder` and below it, sorted: files with an audio extension, and files with no extension that
/// hold WAV, FLAC, Ogg or MP3. Hidden files and folders are left out, and links to folders are followed, once each.
std::vector<std::filesystem::path> find_audio_files(const std::filesystem::path& folder);

}  // namespace neume
