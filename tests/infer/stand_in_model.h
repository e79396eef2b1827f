#pragma once

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>

#include "base/grid.h"
#include "infer/lane.h"

namespace neume {

/// What the stand-in models of one test may do, and what they did.
struct StandInRules {
  std::size_t most_rows_built = std::numeric_limits<std::size_t>::max();  ///< More is out of memory.
  std::size_t most_rows_run = std::numeric_limits<std::size_t>::max();
  std::atomic<std::size_t> rows_run = 0, runs = 0;
  bool broken = false;
};

/// Gives the sums of a frame, of the first frame of its context and of the last: any slip in a halo shows.
class StandInModel : public FrameModel {
 public:
  static constexpr Context kContext{9, 4};
  static constexpr int kOutputs = 3;

  StandInModel(StandInRules& rules, std::size_t max_rows) : rules_(rules), max_rows_(max_rows) {
    if (max_rows > rules.most_rows_built) throw OutOfMemory("too many rows to build");
  }

  Context context() const override { return kContext; }

  void run(std::span<const float> frames, std::span<float> outputs) override {
    const std::size_t rows = frames.size() / kBins;
    if (rules_.broken || rows > max_rows_ || outputs.size() != (rows - kContext.total()) * kOutputs) {
      throw Error("the model broke");
    }
    if (rows > rules_.most_rows_run) throw OutOfMemory("too many rows to run");
    rules_.rows_run += rows;
    ++rules_.runs;
    const auto sum = [&](std::size_t row) {
      return std::accumulate(&frames[row * kBins], &frames[row * kBins] + kBins, 0.0F);
    };
    for (std::size_t i = 0; i < outputs.size() / kOutputs; ++i) {
      std::ranges::copy(std::array{sum(i + kContext.past), sum(i), sum(i + kContext.total())}, &outputs[i * kOutputs]);
    }
  }

 private:
  StandInRules& rules_;
  std::size_t max_rows_;
};

inline Stages stand_in_stages(StandInRules& rules, Level level) {
  return {
      .level = level,
      .make_model = [&rules](const Device&, std::size_t rows) { return std::make_unique<StandInModel>(rules, rows); },
      .model_outputs = StandInModel::kOutputs};
}

}  // namespace neume
