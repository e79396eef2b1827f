#pragma once

#include <string>
#include <vector>

/// The vector instructions that the CPU kernels use, by Highway's names: "AVX2", "AVX3_ZEN4", "NEON_BF16" and so on.
namespace neume {

/// Those that both this build and this processor have, best first.
std::vector<std::string> instruction_sets();

/// The one in use: the best, unless another was forced. The first call forces the one that the environment variable
/// NEUME_INSTRUCTION_SET names, if it is set.
std::string instruction_set();

/// For tests and benchmarks. It holds for kernels built afterwards, and no kernel may be running.
void force_instruction_set(const std::string& name);

}  // namespace neume
