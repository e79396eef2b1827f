#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace neume {

using Metrics = std::vector<std::pair<std::string, double>>;

/// A run's figures by step, as lines of JSON and as TensorBoard's event files.
class MetricsLog {
 public:
  static constexpr const char* kLines = "metrics.jsonl";

  /// Forgets what was logged in `folder` after `step`, from which the run goes on.
  MetricsLog(const std::filesystem::path& folder, int step);

  /// A figure that is not finite is left out.
  void add(int step, const Metrics& metrics) const;

 private:
  std::filesystem::path lines_, events_;
};

}  // namespace neume
