#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "notes/statistics.h"
#include "train/commands.h"
#include "train/evaluation.h"

/// The figures of `neume benchmark` for a transcriber.
namespace neume {

/// A mean over songs, as a fraction.
struct Figure {
  double mean = 0;
  std::optional<Interval> interval;
};

/// Two models on the songs that both have outputs for.
struct PairedTest {
  std::size_t songs = 0;
  std::array<Figure, kMetricNames.size()> other_f1, gain;  ///< The second model's F1, and the first's less that.
  std::array<double, kMetricNames.size()> p_value{};
};

struct SetResult {
  std::string name;  ///< The set's, and the split's too if it is not the one that was asked for.
  const DataSet* set = nullptr;
  Split split = Split::kTest;
  bool is_published_split = false;  ///< Whether its songs are those, and all those, that its authors released.
  std::vector<std::string> missing;
  Report report;
  std::array<Figure, kMetricNames.size()> f1;
  std::optional<PairedTest> paired;
};

struct Benchmark {
  std::string model, against;
  std::vector<SetResult> sets;
  std::vector<std::pair<std::string, double>> notes_per_minute;  ///< For each set in which nobody sings.
  std::vector<std::string> absent;                               ///< The published sets of which nothing was scored.
};

/// `config` must outlive the result.
Benchmark run_benchmark(const BenchmarkRequest& request, const Config& config, Split split);

/// An entry for each set.
std::string benchmark_as_json(const Benchmark& benchmark);

}  // namespace neume
