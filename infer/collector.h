#pragma once

#include <span>
#include <utility>
#include <vector>

#include "infer/job.h"

namespace neume {

/// Gathers a recording's values, and hands them over only if it finishes.
template <typename T>
class Collector : public Sink<T> {
 public:
  explicit Collector(std::vector<T>& result) : result_(result) {}

  void push(std::span<const T> values) override { values_.append_range(values); }
  void finish() override { result_ = std::move(values_); }

 private:
  std::vector<T>& result_;
  std::vector<T> values_;
};

}  // namespace neume
