#pragma once

#include <string>

#include "train/benchmark.h"

namespace neume {

/// Wang and Jang's Tables 2 to 5 for the sets that were scored, with all that bears on reading them.
std::string benchmark_as_markdown(const Benchmark& benchmark);

}  // namespace neume
