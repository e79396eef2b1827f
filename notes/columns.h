#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "notes/note_files.h"

namespace neume {

/// Which value of a row is which part of a note, and how a row becomes a checked note.
class Columns {
 public:
  enum Role { kOnset, kOffset, kDuration, kPitch, kHertz, kConfidence, kSong, kLyric, kRoles };

  /// As `options.columns` says, or else as the header does, or else onset, offset and pitch. Unless
  /// `pitched`, no pitch is needed or read.
  explicit Columns(const NoteReadOptions& options, std::span<const std::string> header = {}, bool pitched = true);

  /// How many of `names` stand for a role.
  static std::size_t count_known(std::span<const std::string> names);

  std::optional<std::size_t> position(Role role) const { return positions_[role]; }
  /// How many columns were named or assumed.
  std::size_t size() const { return size_; }

  /// The note in a row of `values` values. `number(position, name)` gives one of them, or nothing if it is blank.
  Note note(std::size_t values,
            const std::function<std::optional<double>(std::size_t, std::string_view)>& number) const;

  /// Throws if a column or a unit was assumed, and a whole song suggests another. Its widest row had `values` values.
  void check_plausible(std::span<const Note> notes, std::size_t values) const;

  /// The end of a message, naming the option that settles an ambiguity.
  std::string advice(std::string_view example) const;

  bool assumed() const { return assumed_; }

 private:
  void assign(std::span<const std::string> names);

  std::string option_;
  std::array<std::optional<std::size_t>, kRoles> positions_;
  std::size_t size_ = 0;
  bool assumed_ = false, pitched_ = true;
  bool unit_stated_ = false;  ///< That of the pitch.
};

}  // namespace neume
