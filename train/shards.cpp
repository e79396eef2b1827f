#include "train/shards.h"

#include <cmath>
#include <map>

#include "base/grid.h"

namespace neume {

Shards::Shards(std::vector<StoredSong> songs, const Config& config, torch::Device device)
    : songs_(std::move(songs)), parts_per_bin_(parts_per_bin(config)), device_(device) {
  if (std::ranges::none_of(config.sets, [](const DataSet& set) { return set.weight > 0; })) {
    fail("there is nothing to train on: no set has a weight");
  }
  std::size_t frames = 0;
  std::map<const DataSet*, std::vector<const StoredSong*>> sets;
  for (const StoredSong& song : songs_) {
    frames += song.frames;
    sets[song.set].push_back(&song);
  }
  const auto bytes = static_cast<double>(frames * (sizeof(torch::Half) * kBins * parts_per_bin_ + sizeof(FrameTarget)));
  const double budgets = bytes / (config.train.memory_gb * 1e9);
  // Two shards are in memory while the next is read.
  shards_.resize(budgets <= 1 ? 1 : std::min(songs_.size(), static_cast<std::size_t>(std::ceil(2 * budgets))));
  for (const auto& [set, members] : sets) {
    for (std::size_t i = 0; i < std::max(members.size(), shards_.size()); ++i) {
      shards_[i % shards_.size()].push_back(members[i % members.size()]);
    }
  }
  steps_per_shard_ += frames / shards_.size() / config.train.batch / config.train.frames;
}

bool Shards::seek(int step) {
  const std::size_t shard = step / steps_per_shard_ % shards_.size();
  if (corpus_ && shard == current_) return false;
  if (!corpus_ || shard != (current_ + 1) % shards_.size()) next_ = start_reading(shard);
  corpus_ = next_.get();
  corpus_->move_to(device_);
  current_ = shard;
  if (shards_.size() > 1) next_ = start_reading((shard + 1) % shards_.size());
  return true;
}

std::future<Corpus> Shards::start_reading(std::size_t shard) const {
  return std::async(std::launch::async, [this, shard] { return Corpus(shards_[shard], parts_per_bin_); });
}

}  // namespace neume
