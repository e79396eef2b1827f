#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"

namespace neume {

/// The upper limit of a number that has no natural one.
inline constexpr double kHuge = 1e6;

/// The settings of a YAML file, laid over those of the files that its `extends` names, each over the one before, with
/// `overrides` such as "train.steps=100" laid over all.
YAML::Node load_yaml(const std::filesystem::path& path, std::span<const std::string> overrides);

/// One map of settings. Each `read` leaves its value alone if the key is absent or null, and errors name the whole key.
class Section {
 public:
  explicit Section(const YAML::Node& node, std::string prefix = {});

  /// Calls `read_keys` on the map under `key`, then refuses any key in it that was not read.
  template <typename ReadKeys>
  void section(const std::string& key, ReadKeys read_keys) {
    Section inner(take(key), name(key) + ".");
    read_keys(inner);
    inner.refuse_unread();
  }

  /// `${NAME}` stands for an environment variable.
  void read(const std::string& key, std::string& value);
  void read(const std::string& key, bool& value);
  void read(const std::string& key, int& value, int least, int most = std::numeric_limits<int>::max());
  void read(const std::string& key, double& value, double least, double most);
  /// A list, or one value alone.
  void read(const std::string& key, std::vector<double>& values);
  void read(const std::string& key, std::vector<std::string>& values);

  template <typename Value, std::size_t Count>
  void read(const std::string& key, Value& value, const Names<Value, Count>& names) {
    std::string word(name_of(names, value));
    read(key, word);
    value = value_named(names, word, name(key));
  }

  /// The keys whose values are not null, in the file's order.
  std::vector<std::string> keys() const;
  std::string name(const std::string& key) const { return prefix_ + key; }
  void refuse_unread() const;

 private:
  YAML::Node take(const std::string& key);
  template <typename T>
  void convert(const std::string& key, T& value, const char* kind);

  YAML::Node node_;
  std::string prefix_;
  std::vector<std::string> read_;
};

}  // namespace neume
