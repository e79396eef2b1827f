#pragma once

#include "base/safetensors.h"
#include "train/store.h"

/// What a teacher, which is a stronger model, says of each frame of a song.
namespace neume {

/// The columns of a song's lessons. Each pair of targets is an onset and a silence. What is not taught is NaN.
struct LessonColumns {
  static constexpr int kAlone = 0, kBacked = 2, kFeatures = 4;
  static constexpr int kTargets = 2;
};

/// The columns that the songs of this config have; 0 if none of its sets has a teacher.
int lesson_columns(const Config& config);

/// [frames, columns], from the file that the `teacher` of the song's set names. Throws if that does not fit the song.
Array read_lessons(const StoredSong& song, int columns);

}  // namespace neume
