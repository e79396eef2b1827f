#include "train/lessons.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/failures.h"
#include "train/path_pattern.h"
#include "train/placeholders.h"

namespace neume {
namespace {

/// Decoders and resamplers differ a little on the length of one recording.
constexpr std::int64_t kLessonSlackFrames = 4;
/// Lessons are held in fp16.
constexpr float kLargestFeature = 65504;

/// Copies the array `name` into `lessons`, from column `first` on.
void copy_lesson(const Arrays& arrays, const std::string& name, int first, int width, Range range, Array& lessons) {
  const auto found = arrays.find(name);
  if (found == arrays.end()) fail("it has no array '{}'", name);
  const auto& [shape, values] = found->second;
  const std::int64_t frames = lessons.shape[0], columns = lessons.shape[1];
  if (shape.size() != 2 || shape[1] != width || std::abs(shape[0] - frames) > kLessonSlackFrames) {
    fail("'{}' is [{}], where [{}, {}] is needed", name, fmt::join(shape, ", "), frames, width);
  }
  if (!std::ranges::all_of(values, [&](float value) { return value >= range.low && value <= range.high; })) {
    fail("'{}' has a value that is not from {} to {}", name, range.low, range.high);
  }
  for (std::int64_t frame = 0; frame < std::min(frames, shape[0]); ++frame) {
    std::copy_n(&values[frame * width], width, &lessons.values[frame * columns + first]);
  }
}

}  // namespace

int lesson_columns(const Config& config) {
  if (std::ranges::none_of(config.sets, [](const DataSet& set) { return set.teacher.wanted(); })) return 0;
  const auto features = config.model.hyperparameters.find("teacher_features");
  const bool learns_features = features != config.model.hyperparameters.end() && !features->second.empty();
  return LessonColumns::kFeatures + (learns_features ? static_cast<int>(features->second.front()) : 0);
}

Array read_lessons(const StoredSong& song, int columns) {
  const TeacherOptions& teacher = song.set->teacher;
  Array lessons{{static_cast<std::int64_t>(song.header.frames), columns},
                std::vector(song.header.frames * columns, std::numeric_limits<float>::quiet_NaN())};
  const std::string file = fill(teacher.files, {{kIdField, song.recording.id}, {kPathField, song.recording.id}});
  const Arrays arrays = read_safetensors(file).arrays;
  naming(file, [&] {
    using Columns = LessonColumns;
    if (!teacher.alone.empty()) copy_lesson(arrays, teacher.alone, Columns::kAlone, Columns::kTargets, {0, 1}, lessons);
    if (!teacher.backed.empty()) {
      copy_lesson(arrays, teacher.backed, Columns::kBacked, Columns::kTargets, {0, 1}, lessons);
    }
    if (const int features = columns - Columns::kFeatures; features > 0) {
      copy_lesson(arrays, "features", Columns::kFeatures, features, {-kLargestFeature, kLargestFeature}, lessons);
    }
  });
  return lessons;
}

}  // namespace neume
