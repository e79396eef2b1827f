#include "infer/lane_pool.h"

#include <algorithm>

namespace neume {

LanePool::LanePool(const Stages& stages, const Layout& layout)
    : stages_(stages),
      layout_(layout),
      device_(free_.emplace_back(build(0))->device()),
      halo_(free_.front()->halo()),
      tapes_(layout.workers) {}

std::unique_ptr<Lane> LanePool::build(int number) const {
  Device device = layout_.gpu >= 0 ? Device::cuda(layout_.gpu) : Device::cpu(layout_.threads_of(number));
  return std::make_unique<Lane>(stages_, std::move(device), layout_.tape_rows, layout_.batched);
}

Tape& LanePool::tape(int worker) {
  const std::int64_t least_rows = 2 * halo_.total();
  for (std::int64_t rows = layout_.tape_rows; !tapes_[worker]; rows /= 2) {
    try {
      tapes_[worker] = std::make_unique<Tape>(device_, std::max(rows, least_rows), stages_.width());
    } catch (const OutOfMemory&) {
      if (rows <= least_rows) throw;
    }
  }
  return *tapes_[worker];
}

std::unique_ptr<Lane> LanePool::borrow() {
  std::unique_lock lock(mutex_);
  if (free_.empty() && started_ < layout_.lanes) {
    const int number = started_++;
    lock.unlock();
    try {
      return build(number);
    } catch (const OutOfMemory&) {
      lock.lock();  // The job goes on with the lanes it has.
    }
  }
  returned_.wait(lock, [&] { return !free_.empty() || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  auto lane = std::move(free_.back());
  free_.pop_back();
  return lane;
}

void LanePool::run(Tape& tape) {
  auto lane = borrow();
  try {
    lane->run(tape);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    returned_.notify_all();
    throw;
  }
  const std::scoped_lock lock(mutex_);
  free_.push_back(std::move(lane));
  returned_.notify_one();
}

}  // namespace neume
