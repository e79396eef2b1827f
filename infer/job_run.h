#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "infer/job.h"
#include "infer/lane_pool.h"
#include "infer/layout.h"
#include "infer/recording.h"

namespace neume {

/// One job from start to end: the recordings that are open, and the workers' loop.
class JobRun {
 public:
  JobRun(const Job& job, const SinkFactory<float>& make_sink, bool by_peak);

  /// Opens a lone recording, and guesses from the sizes of many. Call it once, first.
  JobSize measure();
  /// Returns when every recording has finished or failed. Throws what a lane or a callback throws.
  void run(LanePool& lanes);
  /// Throws `Cancelled` if the job's owner wants that.
  void stop_if_asked();

 private:
  struct Piece {
    std::shared_ptr<Recording> recording;
    Chunk chunk;
  };

  void work(LanePool& lanes, int worker);
  std::vector<Piece> fill(Tape& tape, const LanePool& lanes);
  std::shared_ptr<Recording> take(bool wait);
  void put_back(std::shared_ptr<Recording> recording);
  template <typename Action>
  bool attempt(Recording& recording, const Action& action);
  void advance(double recordings);

  const Job& job_;
  const SinkFactory<float>& make_sink_;
  bool by_peak_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Recording>> open_;  ///< With more to cut, and in no worker's hands.
  std::size_t next_index_ = 0;
  int in_hand_ = 0;
  bool stopped_ = false;

  std::mutex reporting_;
  double recordings_done_ = 0;
};

}  // namespace neume
