#include "base/thread_pool.h"

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <utility>

namespace neume {
namespace {

/// The pool whose body this thread is running, and its worker number there.
struct Employment {
  const ThreadPool* pool = nullptr;
  int worker = 0;
};
thread_local Employment employment;

}  // namespace

int available_threads() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int threads) {
  if (threads <= 0) threads = available_threads();
  for (int worker = 1; worker < threads; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void ThreadPool::parallel_for(std::size_t count, const Body& body) {
  if (employment.pool == this) {
    for (std::size_t index = 0; index < count; ++index) body(index, employment.worker);
    return;
  }
  const std::scoped_lock lock(turn_);
  body_ = &body;
  count_ = count;
  next_ = 0;
  failed_.clear();
  if (count > 1) {
    busy_ = size() - 1;
    ++round_;
    round_.notify_all();
  }
  work(0);
  for (int busy = busy_; busy != 0; busy = busy_) busy_.wait(busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int worker) {
  for (std::uint32_t seen = 0;; ++seen) {
    round_.wait(seen);
    if (stopping_) return;
    work(worker);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadPool::work(int worker) {
  const Employment outer = std::exchange(employment, {this, worker});
  try {
    for (std::size_t index = next_++; index < count_; index = next_++) (*body_)(index, worker);
  } catch (...) {
    next_ = count_;
    if (!failed_.test_and_set()) failure_ = std::current_exception();
  }
  employment = outer;
}

}  // namespace neume
