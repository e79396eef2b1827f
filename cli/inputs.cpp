#include "cli/inputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "audio/folder.h"
#include "base/error.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const Input& input) {
  return fs::absolute(input.is_standard() ? "stdin" : input.path).lexically_normal();
}

/// Letter case is ignored, as many file systems ignore it.
std::string stem_key(const Input& input) { return lower_case(fs::path(input.name).replace_extension().string()); }

template <typename Key>
std::map<std::string, std::size_t> count_by(const std::vector<Input>& inputs, const Key& key) {
  std::map<std::string, std::size_t> counts;
  for (const Input& input : inputs) ++counts[key(input)];
  return counts;
}

/// Whether two inputs from different folders have the same name.
bool folders_clash(const std::vector<Input>& inputs) {
  std::map<std::string, fs::path> folders;
  return std::ranges::any_of(inputs, [&](const Input& input) {
    const fs::path folder = full_path(input).parent_path();
    return folders.emplace(stem_key(input), folder).first->second != folder;
  });
}

void name_from_common_folder(std::vector<Input>& inputs) {
  fs::path common = full_path(inputs.front()).parent_path();
  for (const Input& input : inputs) {
    while (*full_path(input).lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  for (Input& input : inputs) input.name = full_path(input).lexically_relative(common);
}

void drop_extensions(std::vector<Input>& inputs) {
  const auto stems = count_by(inputs, stem_key);
  std::map<fs::path, fs::path> owners;
  for (Input& input : inputs) {
    if (stems.at(stem_key(input)) == 1) input.name.replace_extension();
    if (const auto [other, is_new] = owners.emplace(input.name, input.path); !is_new) {
      fail<UsageError>("{} and {} would give results of the same name; rename one", other->second.string(),
                       input.path.string());
    }
  }
}

void give_ids(std::vector<Input>& inputs) {
  const auto file_of = [](const Input& input) { return input.name.filename().string(); };
  const auto folder_of = [](const Input& input) { return input.name.parent_path().generic_string(); };
  const auto files = count_by(inputs, file_of);
  const auto folders = count_by(inputs, folder_of);
  const auto names = count_by(inputs, [](const Input& input) { return input.name.generic_string(); });
  for (Input& input : inputs) {
    const std::string folder = folder_of(input);
    const bool by_folder =
        !folder.empty() && files.at(file_of(input)) > 1 && folders.at(folder) == 1 && !names.contains(folder);
    input.id = by_folder ? folder : input.name.generic_string();
  }
}

}  // namespace

Inputs find_inputs(std::span<const std::string> arguments) {
  Inputs inputs;
  std::set<fs::path> seen;
  const auto add = [&](const Input& input) {
    if (seen.insert(input.is_standard() ? input.path : full_path(input)).second) inputs.files.push_back(input);
  };
  for (const fs::path path : arguments) {
    if (path.empty()) fail<UsageError>("an input's name is empty");
    if (std::error_code left_to_the_reader; path == "-" || !fs::is_directory(path, left_to_the_reader)) {
      add({path, path == "-" ? "stdin" : path.filename()});
      continue;
    }
    inputs.many = true;
    try {
      const auto files = find_audio_files(path);
      if (files.empty()) fail("{}: holds no audio files", path.string());
      for (const fs::path& file : files) add({file, file.lexically_relative(path)});
    } catch (const Error& error) {
      inputs.errors.emplace_back(error.what());
    }
  }
  inputs.many = inputs.many || inputs.files.size() > 1;
  if (folders_clash(inputs.files)) name_from_common_folder(inputs.files);
  drop_extensions(inputs.files);
  give_ids(inputs.files);
  return inputs;
}

}  // namespace neume::cli
