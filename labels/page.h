#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "labels/audit.h"
#include "neume/note.h"

namespace neume {

/// A browser holds all of a page's sound in memory.
inline constexpr double kLongestPageS = 3600;

struct PageContent {
  std::string title;  ///< Also the song's id in the labels that the page saves.
  std::filesystem::path audio;
  int channel = -1;
  std::span<const Note> notes;              ///< In order of onset.
  std::span<const PitchPoint> pitch_curve;  ///< Of consecutive frames. It may be empty.
  const Audit* audit = nullptr;             ///< Of those notes, if there is one.
};

/// Throws an `Error` if a recording is a pipe, or is known to be too long for a page.
void check_fits_page(const std::filesystem::path& audio);

/// The bytes of an HTML file that needs no other: it shows and plays the notes over the recording, and lets a person
/// accept or reject each of the audit's corrections. Its source is in labels/page/.
std::string format_page(const PageContent& content);

}  // namespace neume
