#include "train/shard_plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "base/grid.h"
#include "train/lessons.h"

namespace neume {
namespace {

/// Short turns keep the batches close to those drawn from all songs, and long ones hide the reading. So a turn lasts
/// this many steps, but no more than one pass over its shard, and no less than this share of a pass.
constexpr std::size_t kUsualTurnSteps = 2000;
constexpr std::size_t kLeastPassDivisor = 10;

}  // namespace

ShardPlan::ShardPlan(std::span<const StoredSong> songs, const Config& config) : songs_(songs), seed_(config.seed) {
  std::size_t frames = 0;
  for (const StoredSong& song : songs) frames += song.header.frames;
  const std::size_t frame_bytes =
      sizeof(std::uint16_t) * (kBins * parts_per_bin(config) + lesson_columns(config)) + sizeof(FrameTarget);
  const double budgets = static_cast<double>(frames * frame_bytes) / (config.train.memory_gb * 1e9);
  if (budgets <= 1) return;
  // Two shards are in memory while the next is read.
  shards_ = std::min(songs.size(), static_cast<std::size_t>(std::ceil(2 * budgets)));
  const std::size_t pass = 1 + frames / shards_ / config.train.batch / config.train.frames;
  const std::size_t steps = std::clamp(kUsualTurnSteps, pass / kLeastPassDivisor, pass);
  // Even a short run hears every shard.
  steps_per_turn_ = std::clamp<std::size_t>(config.train.steps / shards_, 1, steps);
}

std::vector<const StoredSong*> ShardPlan::songs_of(std::size_t turn) const {
  std::map<const DataSet*, std::vector<const StoredSong*>> sets;
  for (const StoredSong& song : songs_) sets[song.set].push_back(&song);
  std::seed_seq seeds{seed_, static_cast<std::uint32_t>(turn / shards_)};
  std::mt19937 random(seeds);
  const std::size_t wanted = turn % shards_;
  std::vector<const StoredSong*> chosen;
  for (auto& [set, members] : sets) {
    if (shards_ > 1) std::ranges::shuffle(members, random);
    // Each song joins the shard with the least of its set, so that all frames are drawn about as often.
    std::vector<std::size_t> frames(shards_);
    for (const StoredSong* song : members) {
      const auto least = std::ranges::min_element(frames);
      *least += song->header.frames;
      if (least == frames.begin() + wanted) chosen.push_back(song);
    }
    if (wanted >= members.size()) chosen.push_back(members[wanted % members.size()]);
  }
  return chosen;
}

}  // namespace neume
