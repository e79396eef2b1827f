#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace neume {

/// The number of processors this process may run on.
int available_threads();

/// Runs loops on a fixed set of threads, of which the caller is one.
class ThreadPool {
 public:
  /// `worker` is below `size()`, and no two calls that run at once share it: use it to pick a workspace.
  using Body = std::function<void(std::size_t index, int worker)>;

  /// With 0 threads, takes `available_threads()`.
  explicit ThreadPool(int threads = 0);
  ~ThreadPool();

  int size() const { return static_cast<int>(threads_.size()) + 1; }

  /// Calls `body` for each index below `count`, handing indices out in order as threads come free, and rethrows the
  /// first exception. Callers on different threads take turns. A call from inside a body runs on that body's thread,
  /// with the same `worker`.
  void parallel_for(std::size_t count, const Body& body);

 private:
  void serve(int worker);
  void work(int worker);

  std::mutex turn_;
  const Body* body_ = nullptr;
  std::size_t count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::uint32_t> round_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace neume
