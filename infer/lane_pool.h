#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "infer/lane.h"
#include "infer/layout.h"

namespace neume {

/// The lanes and tapes of a layout. Any thread may call it. The first lane is built at once, and each of the others by
/// the first worker that would have had to wait for it.
class LanePool {
 public:
  LanePool(const Stages& stages, const Layout& layout);

  const Layout& layout() const { return layout_; }
  const Halo& halo() const { return halo_; }

  /// The tape that belongs to `worker`: shorter than the layout says, if memory is short.
  Tape& tape(int worker);
  /// Runs `tape` on a lane, once one is free.
  void run(Tape& tape);

 private:
  std::unique_ptr<Lane> build(int number) const;
  std::unique_ptr<Lane> borrow();

  const Stages& stages_;
  Layout layout_;
  std::vector<std::unique_ptr<Lane>> free_;
  Device device_;
  Halo halo_;
  std::vector<std::unique_ptr<Tape>> tapes_;
  int started_ = 1;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

}  // namespace neume
