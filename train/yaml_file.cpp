#include "train/yaml_file.h"

#include <cstdlib>
#include <set>

#include "base/failures.h"
#include "base/files.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxExtends = 16;
constexpr int kMaxExtendedFiles = 256;
constexpr std::size_t kMaxConfigBytes = 200'000;
constexpr std::size_t kMaxKeys = 1000;
constexpr int kMaxNesting = 16;
constexpr std::size_t kMaxQuotedBytes = 80;
constexpr std::size_t kMaxValues = 20000;

/// Refuses repeated keys, which YAML parsers accept silently, and aliases that loop or blow up.
void check_tree(const YAML::Node& node, int depth, std::size_t& values) {
  if (depth > kMaxNesting) fail("settings nest more than {} deep", kMaxNesting);
  if (++values > kMaxValues) fail("it holds more than {} values", kMaxValues);
  if (node.IsMap() && node.size() > kMaxKeys)
    fail("line {}: a map has more than {} keys", node.Mark().line + 1, kMaxKeys);
  std::set<std::string> keys;
  for (const auto& entry : node) {
    if (node.IsMap() && !keys.insert(entry.first.Scalar()).second) {
      fail("line {}: the key '{}' is given twice", entry.first.Mark().line + 1, entry.first.Scalar());
    }
    check_tree(node.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry), depth + 1, values);
  }
}

YAML::Node parse(const std::string& text, const std::string& source) {
  try {
    const YAML::Node node = YAML::Load(text);
    std::size_t values = 0;
    naming(source, [&] { check_tree(node, 0, values); });
    return node;
  } catch (const YAML::Exception& error) {
    // Escaping shows the usual causes, which look like spaces: tabs, no-break spaces and bare carriage returns.
    const std::size_t start = text.rfind('\n', std::max(error.mark.pos, 1) - 1) + 1;
    const std::string line = text.substr(start, std::min(text.find('\n', start) - start, kMaxQuotedBytes));
    fail("{}: line {} is not valid YAML ({}): {:?}", source, error.mark.line + 1, error.msg, line);
  }
}

/// Maps are merged key by key; anything else in `top` replaces what is below it. The result shares no aliases.
YAML::Node overlay(const YAML::Node& bottom, const YAML::Node& top) {
  if (!top.IsMap()) return YAML::Clone(top);
  // Looking a key up in a map that is being built takes yaml-cpp time in proportion to all that the map holds.
  const bool merges = bottom && bottom.IsMap();
  YAML::Node merged(YAML::NodeType::Map);
  for (const auto& entry : merges ? bottom : YAML::Node()) {
    const std::string& key = entry.first.Scalar();
    merged.force_insert(key, top[key] ? overlay(entry.second, top[key]) : YAML::Clone(entry.second));
  }
  for (const auto& entry : top) {
    const std::string& key = entry.first.Scalar();
    if (!merges || !bottom[key]) merged.force_insert(key, overlay({}, entry.second));
  }
  return merged;
}

YAML::Node load_extended(const fs::path& path, int depth, int& files) {
  if (++files > kMaxExtendedFiles) fail("{}: 'extends' reads more than {} files", path.string(), kMaxExtendedFiles);
  if (depth > kMaxExtends) fail("{}: 'extends' goes round in a loop, or more than {} deep", path.string(), kMaxExtends);
  YAML::Node node = parse(read_file(path, kMaxConfigBytes), path.string());
  if (!node.IsMap()) fail("{}: a config must be a YAML map of settings", path.string());
  std::vector<std::string> parents;
  try {
    Section(node).read("extends", parents);
  } catch (const Error&) {
    fail("{}: extends must be a file or a list of files", path.string());
  }
  YAML::Node bottom;
  for (const std::string& parent : parents) {
    bottom.reset(overlay(bottom, load_extended(path.parent_path() / parent, depth + 1, files)));
  }
  node.remove("extends");
  return overlay(bottom, node);
}

/// "a.b=1" as {a: {b: 1}}.
YAML::Node parse_override(const std::string& text) {
  const std::size_t end = text.find_first_of(".=");
  if (!text.contains('=')) fail<UsageError>("'{}' is not a setting of the form KEY=VALUE", text);
  const std::string rest = text.substr(end + 1);
  YAML::Node node;
  node[text.substr(0, end)] = text[end] == '.' ? parse_override(rest) : parse(rest, text);
  return node;
}

std::string expand_variables(std::string text, const std::string& key) {
  for (std::size_t open = text.find("${"); open != std::string::npos; open = text.find("${", open)) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) fail("{} has a '${{' that is never closed", key);
    const std::string variable = text.substr(open + 2, close - open - 2);
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr) fail("{} needs the environment variable {}, which is not set", key, variable);
    text.replace(open, close + 1 - open, value);
    open += std::string_view(value).size();
  }
  return text;
}

template <typename T>
void check_range(const std::string& key, T value, T least, T most) {
  if (!(value >= least && value <= most)) fail("{} is {}; use {} to {}", key, value, least, most);
}

}  // namespace

YAML::Node load_yaml(const fs::path& path, std::span<const std::string> overrides) {
  int files = 0;
  YAML::Node node = load_extended(path, 0, files);
  for (const std::string& text : overrides) node.reset(overlay(node, parse_override(text)));
  return node;
}

Section::Section(const YAML::Node& node, std::string prefix) : node_(node), prefix_(std::move(prefix)) {
  if (!node_.IsNull() && !node_.IsMap()) fail("{} must be a map of settings", prefix_.substr(0, prefix_.size() - 1));
}

YAML::Node Section::take(const std::string& key) {
  read_.push_back(key);
  const YAML::Node value = std::as_const(node_)[key];
  return value ? value : YAML::Node();
}

template <typename T>
void Section::convert(const std::string& key, T& value, const char* kind) {
  const YAML::Node node = take(key);
  if (node.IsNull()) return;
  try {
    if constexpr (requires { typename T::value_type; } && !std::is_same_v<T, std::string>) {
      value = node.IsScalar() ? T{node.as<typename T::value_type>()} : node.as<T>();
    } else {
      value = node.as<T>();
    }
  } catch (const YAML::Exception&) {
    fail("{} must be {}{}", name(key), kind, node.IsScalar() ? fmt::format(", not '{}'", node.Scalar()) : "");
  }
}

void Section::read(const std::string& key, std::string& value) {
  convert(key, value, "text; put it in quotes");
  value = expand_variables(value, name(key));
}

void Section::read(const std::string& key, bool& value) { convert(key, value, "true or false"); }

void Section::read(const std::string& key, int& value, int least, int most) {
  convert(key, value, "a whole number");
  check_range(name(key), value, least, most);
}

void Section::read(const std::string& key, double& value, double least, double most) {
  convert(key, value, "a number");
  check_range(name(key), value, least, most);
}

void Section::read(const std::string& key, std::vector<double>& values) { convert(key, values, "numbers"); }

void Section::read(const std::string& key, std::vector<std::string>& values) { convert(key, values, "a list"); }

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : node_) {
    if (!entry.second.IsNull()) keys.push_back(entry.first.Scalar());
  }
  return keys;
}

void Section::refuse_unread() const {
  for (const std::string& key : keys()) {
    if (!std::ranges::contains(read_, key)) {
      fail("unknown key '{}'; the keys here are {}", name(key), fmt::join(read_, ", "));
    }
  }
}

}  // namespace neume
