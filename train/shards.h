#pragma once

#include <future>
#include <optional>
#include <vector>

#include "train/corpus.h"
#include "train/shard_plan.h"

namespace neume {

/// Keeps a `Corpus` on the device as a `ShardPlan` says, and reads the next in the background.
class Shards {
 public:
  Shards(std::vector<StoredSong> songs, const Config& config, torch::Device device);

  /// Brings in the shard of `step`, and returns whether that replaced the corpus.
  bool seek(int step);
  const Corpus& corpus() const { return *corpus_; }

 private:
  std::future<Corpus> start_reading(std::size_t turn) const;

  std::vector<StoredSong> songs_;
  ShardPlan plan_;
  int parts_per_bin_;
  int lesson_columns_;
  torch::Device device_;
  std::size_t turn_ = 0;
  std::optional<Corpus> corpus_;
  std::future<Corpus> next_;
};

}  // namespace neume
