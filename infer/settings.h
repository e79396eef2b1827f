#pragma once

#include <string>
#include <vector>

#include "infer/checkpoint.h"

namespace neume {

/// An architecture's hyperparameters laid over its defaults. An unknown key, or a value out of range, is an `Error`.
class Settings {
 public:
  Settings(std::string architecture, Hyperparameters defaults, const Hyperparameters& given);

  const Hyperparameters& all() const { return all_; }
  std::vector<int> integers(const std::string& key, int least, int most, int step = 1) const;
  int integer(const std::string& key, int least, int most, int step = 1) const;

 private:
  std::string architecture_;
  Hyperparameters all_;
};

}  // namespace neume
