#include "train/shards.h"

#include <algorithm>
#include <utility>

#include "train/lessons.h"

namespace neume {

Shards::Shards(std::vector<StoredSong> songs, const Config& config, torch::Device device)
    : songs_(std::move(songs)),
      plan_(songs_, config),
      parts_per_bin_(parts_per_bin(config)),
      lesson_columns_(lesson_columns(config)),
      device_(device) {
  if (std::ranges::none_of(config.sets, [](const DataSet& set) { return set.weight > 0; })) {
    fail("there is nothing to train on: no set has a weight");
  }
  // A bad file in a later shard would otherwise stop the run long after its start.
  for (const StoredSong& song : songs_) {
    if (song.set->teacher.wanted()) read_lessons(song, lesson_columns_);
  }
}

bool Shards::seek(int step) {
  const std::size_t turn = plan_.turn_of(step);
  if (corpus_ && turn == turn_) return false;
  if (!corpus_ || turn != turn_ + 1) next_ = start_reading(turn);
  corpus_ = next_.get();
  corpus_->move_to(device_);
  turn_ = turn;
  if (plan_.shards() > 1) next_ = start_reading(turn + 1);
  return true;
}

std::future<Corpus> Shards::start_reading(std::size_t turn) const {
  return std::async(std::launch::async,
                    [this, turn] { return Corpus(plan_.songs_of(turn), parts_per_bin_, lesson_columns_); });
}

}  // namespace neume
