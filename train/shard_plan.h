#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "train/store.h"

namespace neume {

/// Which songs are in memory at each step. If all fit in `train.memory_gb`, there is one turn. Otherwise each round
/// deals the songs afresh into shards of about half that size, and gives each shard a turn. Every shard has songs of
/// every set. The plan follows from the songs and the config alone, so a resumed run keeps to it.
class ShardPlan {
 public:
  /// `songs` must outlive the plan.
  ShardPlan(std::span<const StoredSong> songs, const Config& config);

  std::size_t shards() const { return shards_; }
  std::size_t turn_of(int step) const { return shards_ == 1 ? 0 : step / steps_per_turn_; }
  std::vector<const StoredSong*> songs_of(std::size_t turn) const;

 private:
  std::span<const StoredSong> songs_;
  std::uint32_t seed_;
  std::size_t shards_ = 1;
  std::size_t steps_per_turn_ = 1;
};

}  // namespace neume
