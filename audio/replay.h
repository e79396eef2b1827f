#pragma once

#include <cstddef>
#include <span>

#include "audio/input_file.h"

namespace neume {

/// The samples of a first pass, kept for a second. They lie in an unnamed file, so memory does not grow with them.
class Replay {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

  /// Past the limit, or with a full disk, the replay is abandoned.
  void keep(std::span<const float> samples);
  void abandon();

  /// Ends the keeping, and returns whether all that was kept can be read back. That works once.
  bool rewind();
  /// Returns how many samples there were: none before `rewind`.
  std::size_t read(std::span<float> samples);

 private:
  FileHandle file_{nullptr, nullptr};
  std::size_t kept_ = 0, unread_ = 0;
  bool keeping_ = true;
};

}  // namespace neume
