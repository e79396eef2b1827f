#include "infer/settings.h"

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace neume {
namespace {

constexpr std::size_t kMaxValues = 32;

}  // namespace

Settings::Settings(std::string architecture, Hyperparameters defaults, const Hyperparameters& given)
    : architecture_(std::move(architecture)), all_(std::move(defaults)) {
  for (const auto& [key, values] : given) {
    if (!all_.contains(key)) {
      fail("{} has no setting '{}'; it has {}", architecture_, key, fmt::join(std::views::keys(all_), ", "));
    }
    all_[key] = values;
  }
}

std::vector<int> Settings::integers(const std::string& key, int least, int most, int step) const {
  const auto& values = all_.at(key);
  if (values.empty() || values.size() > kMaxValues) {
    fail("{}'s {} needs 1 to {} values", architecture_, key, kMaxValues);
  }
  for (const double value : values) {
    if (!(value >= least && value <= most) || std::fmod(value - least, step) != 0) {
      fail("{}'s {} is {}; use {} to {} in steps of {}", architecture_, key, value, least, most, step);
    }
  }
  return {values.begin(), values.end()};
}

int Settings::integer(const std::string& key, int least, int most, int step) const {
  if (all_.at(key).size() != 1) fail("{}'s {} takes one value, not a list", architecture_, key);
  return integers(key, least, most, step).front();
}

}  // namespace neume
