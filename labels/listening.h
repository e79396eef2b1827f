#pragma once

#include <filesystem>
#include <span>

#include "audio/reader.h"
#include "audio/writer.h"
#include "neume/note.h"

/// Checking labels by ear.
namespace neume {

struct ListeningSurvey {
  float gain;  ///< Brings the peak close to full scale.
  std::size_t samples;
};

/// Reads a recording to its end, and rewinds it.
ListeningSurvey survey_for_listening(AudioReader& reader);

/// Writes a stereo file as long as the recording, with `notes`, in order of onset, as tones on the left, and the
/// recording on the right. `channel` is one of the recording's, or -1 for a downmix.
void write_listening_mix(const std::filesystem::path& audio, int channel, std::span<const Note> notes,
                         const std::filesystem::path& output, AudioFormat format);

}  // namespace neume
