#include "kernels/instruction_set.h"

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/failures.h"

namespace neume {
namespace {

/// Taken once, since forcing a target hides the others.
const std::vector<std::int64_t>& targets() {
  static const auto usable = hwy::SupportedAndGeneratedTargets();
  return usable;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names(targets().size());
  std::ranges::transform(targets(), names.begin(), hwy::TargetName);
  return names;
}

std::string instruction_set() {
  [[maybe_unused]] static const bool obeyed = [] {
    constexpr const char* kVariable = "NEUME_INSTRUCTION_SET";
    const char* name = std::getenv(kVariable);
    if (name != nullptr && *name != '\0') naming(kVariable, [&] { force_instruction_set(name); });
    return true;
  }();
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

void force_instruction_set(const std::string& name) {
  const auto names = instruction_sets();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("the instruction set is '{}'; use one of {}", name, fmt::join(names, ", "));
  hwy::SetSupportedTargetsForTest(targets()[found - names.begin()]);
}

}  // namespace neume
