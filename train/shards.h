#pragma once

#include <future>
#include <optional>
#include <vector>

#include "train/corpus.h"

namespace neume {

/// Keeps a `Corpus` on the device: of all songs if they fit in `train.memory_gb`, and otherwise of one shard at a
/// time, for about one pass over it, while the next is read in the background. Every shard has songs of every set.
class Shards {
 public:
  Shards(std::vector<StoredSong> songs, const Config& config, torch::Device device);

  /// Brings in the shard of `step`, and returns whether that replaced the corpus.
  bool seek(int step);
  const Corpus& corpus() const { return *corpus_; }

 private:
  std::future<Corpus> start_reading(std::size_t shard) const;

  std::vector<StoredSong> songs_;
  int parts_per_bin_;
  torch::Device device_;
  std::vector<std::vector<const StoredSong*>> shards_;
  std::size_t steps_per_shard_ = 1;
  std::size_t current_ = 0;
  std::optional<Corpus> corpus_;
  std::future<Corpus> next_;
};

}  // namespace neume
