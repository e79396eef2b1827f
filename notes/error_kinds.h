#pragma once

#include <cstddef>
#include <span>

#include "neume/note.h"

namespace neume {

/// The kinds of Molina and others (ISMIR 2014). They look at time alone, not at pitch.
struct SegmentErrors {
  std::size_t split = 0;     ///< Reference notes that hold several estimated ones.
  std::size_t merged = 0;    ///< Reference notes that share one estimated note.
  std::size_t spurious = 0;  ///< Estimated notes that overlap no reference note.
  std::size_t missed = 0;    ///< Reference notes that no estimated note overlaps.
};

/// One note holds another if it overlaps more than 40% of it. A split note must also be more than 40% covered.
SegmentErrors count_segment_errors(std::span<const Note> reference, std::span<const Note> estimate);

}  // namespace neume
